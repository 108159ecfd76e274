package main

/*
#include "npp/peer.h"

static const Way *way_at(uintptr_t ways, int index) { return (const Way *)ways + index; }
static int run_way(const Way *way, const Job *job) { return way->run(job); }
*/
import "C"

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/glcuda/glcuda/internal/dynlib"
)

//go:embed npp
var nppSources embed.FS

// nppJob is Job in npp/peer.h.
type nppJob struct {
	source, target, scratch, scratchBytes, floats, integers, stream uint64
	sourcePitch, width, height                                      int32
	targetPitch, targetWidth, targetHeight                          int32
	radius                                                          int32
	values                                                          [12]float32
}

var _ [C.sizeof_Job]byte = [unsafe.Sizeof(nppJob{})]byte{}

var errNotOffered = errors.New("not offered")

// nppWay is one of NPP's ways to a result. run queues it, with the CUDA context current.
type nppWay struct {
	name string
	run  func(*nppJob) error
}

// nppLibrary has the ways to each operation.
type nppLibrary map[string][]nppWay

// buildNPP compiles the peers with the nvcc on PATH, and loads them into this process.
func buildNPP() (nppLibrary, error) {
	nvcc, err := exec.LookPath("nvcc")
	if err == nil {
		nvcc, err = filepath.EvalSymlinks(nvcc)
	}
	if err != nil {
		return nil, fmt.Errorf("the NPP peers need the CUDA toolkit: %w", err)
	}
	directory, err := os.MkdirTemp("", "glcuda-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	if err := os.CopyFS(directory, nppSources); err != nil {
		return nil, err
	}
	toolkit, path := filepath.Dir(filepath.Dir(nvcc)), filepath.Join(directory, "peer.so")
	output, err := exec.Command(nvcc, "-O1", "-std=c++17", "-shared", "-Xcompiler", "-fPIC", "-o", path, filepath.Join(directory, "npp", "peer.cpp"),
		"-Xlinker", "--disable-new-dtags,-rpath="+filepath.Join(toolkit, "lib64")+":"+filepath.Join(toolkit, "lib"),
		"-lnppc", "-lnppif", "-lnppig", "-lnppim", "-lnppicc", "-lnppidei").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("compiling the NPP peers: %w: %s", err, strings.TrimSpace(string(output)))
	}
	return loadNPP(path)
}

func loadNPP(path string) (nppLibrary, error) {
	shared, err := dynlib.Open(path)
	if err != nil {
		return nil, err
	}
	library := nppLibrary{}
	for ways, i := C.uintptr_t(shared.Symbol("ways")), C.int(0); C.way_at(ways, i).run != nil; i++ {
		way := C.way_at(ways, i)
		operation, name := C.GoString(way.operation), C.GoString(way.name)
		library[operation] = append(library[operation], nppWay{name, func(job *nppJob) error {
			switch status := C.run_way(way, (*C.Job)(unsafe.Pointer(job))); status {
			case 0:
				return nil
			case C.NOT_OFFERED:
				return errNotOffered
			default:
				return fmt.Errorf("NPP's status is %d", status)
			}
		}})
	}
	return library, nil
}
