// Package pdfium runs PDFium, compiled to WebAssembly, with no access to the
// host's files, clock or network. Each Document has an instance of its own, so
// nothing that one leaves behind can reach the next.
package pdfium

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	_ "github.com/klippa-app/go-pdfium/experimental/wazy" // links the package that holds the module
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
	"github.com/samyfodil/wazy/imports/wasi_snapshot_preview1"
)

// module is go-pdfium's build of PDFium, which that library does not export.
// Its own wrapper is passed over because it copies each block that PDFium reads
// and each file that comes out, and hides the size of an instance's memory.
// An embed directive cannot reach into another module, so without this directive the
// repository would have to hold its own copy of the 6 MB file.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

const (
	wasmPageSize = 64 << 10
	// maxMemory caps one instance. A job's own memory limit usually comes first.
	maxMemory = 1536 << 20
)

// A Runtime is PDFium's machine code, loaded on first use and kept for the life
// of the process. The zero value is ready, and safe for concurrent use.
type Runtime struct {
	mu       sync.Mutex
	started  atomic.Bool
	engine   wazy.Runtime
	compiled wazy.CompiledModule
	memories memories
}

// Started reports whether Start has nothing left to do.
func (r *Runtime) Started() bool { return r.started.Load() }

// Start loads the machine code from DefaultCache. If it is not there, one
// process compiles it, which takes seconds, while any others wait.
func (r *Runtime) Start() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Started() {
		return nil
	}
	// Without a cache PDFium is only slower to start.
	cache, err := DefaultCache()
	if err != nil || cache.load(r) != nil {
		if err := r.compile(nil); err != nil {
			return fmt.Errorf("compiling PDFium: %w", err)
		}
	}
	if err := r.link(); err != nil {
		return fmt.Errorf("linking PDFium: %w", err)
	}
	r.started.Store(true)
	return nil
}

func (r *Runtime) compile(cache wazy.CompilationCache) (err error) {
	ctx := api.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	config := wazy.NewRuntimeConfig().
		// The module's setjmp and longjmp are exceptions.
		WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPageSize).
		WithDebugInfoEnabled(false)
	if cache != nil {
		config = config.WithCompilationCache(cache)
	}
	r.engine = wazy.NewRuntimeWithConfig(ctx, config)
	if r.compiled, err = r.engine.CompileModule(ctx, module); err != nil {
		return errors.Join(err, r.engine.Close(ctx))
	}
	return nil
}

// link supplies the module's imports. WASI has no folder mounted, and of the
// callbacks only those that read and copy the document are ever registered.
func (r *Runtime) link() error {
	ctx := context.Background()
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, r.engine); err != nil {
		return err
	}
	env := r.engine.NewHostModuleBuilder("env")
	for _, imported := range r.compiled.ImportedFunctions() {
		from, name, _ := imported.Import()
		if from != "env" {
			continue
		}
		callback := func(_ context.Context, _ api.Module, stack []uint64) { clear(stack) }
		switch name {
		case "FPDF_FILEACCESS_CB":
			callback = getBlock
		case "FPDF_FILEWRITE_CB":
			callback = writeBlock
		}
		env.NewFunctionBuilder().
			WithGoModuleFunction(api.GoModuleFunc(callback), imported.ParamTypes(), imported.ResultTypes()).
			Export(name)
	}
	_, err := env.Instantiate(ctx)
	return err
}
