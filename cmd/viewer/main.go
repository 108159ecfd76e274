// Command viewer runs CUDA effects on a 3D scene, an image or a video, in a window or from file to file.
// docs/viewer.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/export"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/session"
	"github.com/glcuda/glcuda/cmd/viewer/internal/window"
)

// GLFW must stay on the main thread.
func init() { runtime.LockOSThread() }

const exitFailure, exitUsage = 1, 2

// usageError is an error in the command line.
type usageError struct{ error }

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, stop) }) // after this cleanup timeout, another signal terminates the process
	err := run(ctx, os.Args[1:])
	if err == nil {
		return
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	printMessage(err)
	if _, ok := errors.AsType[usageError](err); ok {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

// printMessage prints a notice or an error to standard error. Only a compiler's log has more than one line.
func printMessage(message any) {
	fmt.Fprintln(os.Stderr, "viewer:", strings.TrimSpace(fmt.Sprint(message)))
}

func run(ctx context.Context, args []string) error {
	cli, err := parseCommandLine(args)
	if err != nil {
		return usageError{err}
	}
	switch cli.Input {
	case "effects":
		return listEffects(os.Stdout)
	case "doctor":
		return device.Doctor(os.Stdout, cli.Device, cli.Backend, window.Probe)
	}
	effects, err := cli.loadChain()
	if err != nil {
		return err
	}
	chooseDevice := sync.OnceValues(func() (device.Choice, error) { return cli.Device.Choose(cli.Backend) })
	// The driver initializes while the file is decoded.
	var exporter *export.Runner
	if cli.Out != "" {
		exporter = export.Start(chooseDevice)
	} else {
		go func() { _, _ = chooseDevice() }()
	}
	file, err := input.Open(ctx, cli.Input, cli.videoOptions())
	if err != nil {
		return err
	}
	defer file.Close()
	choice, err := chooseDevice()
	if err != nil {
		return err
	}
	file.Backend = choice.PreferredBackend()
	onStart := func() { // deferred, so that a run that fails to start prints only its error
		if choice.Notice != "" {
			printMessage(choice.Notice)
		}
	}
	if cli.Out != "" {
		return exporter.Run(ctx, export.Job{
			Input: file, Chain: effects, Device: choice, Path: cli.Out, Size: cli.Size.Point, Frames: cli.Frames, Started: onStart,
			OutputColor: cli.Color.getOutputColor(),
		})
	}
	return window.Run(ctx, window.Options{
		Session: session.Options{Input: file, Chain: effects, Split: cli.Split, Output: os.Stdout, Report: func(err error) { printMessage(err) }},
		Device:  choice, Size: cli.Size.Point, Frames: cli.Frames, Screenshot: cli.Screenshot, Started: onStart,
	})
}
