# make run [ARGS=...]             build and run the viewer
# make test                       run every test; no GPU is needed
# make test-gl                    run all the effects' tests on the GL backend; make test runs a sample
# make kernels                    rebuild the committed PTX with the pinned nvcc
# make gpu-bundle [PACKAGES=...]  pack tests, viewer and benchmarks for a GPU host with no Go
# make dist [VERSION=...]         make the module zip of the last commit

PACKAGES ?= ./...
VERSION ?= v0.1.0
# llvmpipe takes about a second to compile each shader, so this is one format of each effect.
GL_TESTS = Test(Effects|Resize)_Match(es)?Reference$$//^RGBA16F$$|AO_MatchesNumerical|TAA_MatchesWeighted|DOF_SpreadsPoint|Blend_MatchesSpecification|Image_LoadsUpright

.PHONY: run test test-gl kernels gpu-bundle dist clean

run:
	@scripts/install-packages.sh build run
	go build -o build/viewer ./cmd/viewer
	@scripts/run-viewer.sh $(value ARGS)

test:
	@scripts/install-packages.sh build run test
	go test $(PACKAGES)
	GLCUDA_TEST_BACKEND=gl go test -short -run '$(GL_TESTS)' ./stage

test-gl:
	@scripts/install-packages.sh build run test
	GLCUDA_TEST_BACKEND=gl go test -timeout 60m ./stage

kernels:
	@scripts/install-packages.sh build kernels
	scripts/with-toolkit.sh go generate ./...

gpu-bundle:
	@scripts/install-packages.sh build bundle
	@scripts/gpu-bundle.sh $(PACKAGES)

dist:
	@scripts/dist.sh $(VERSION)

clean:
	rm -rf build dist
