package pdfium

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"

	"custody/shared/internal/charset"
)

// ErrAborted means that PDFium gave up in mid-call: it met a state that it
// holds impossible, or the cap on its memory.
var ErrAborted = errors.New("PDFium aborted")

// scratchSize lets most answers be fetched in one call.
const scratchSize = 64 << 10

// An instance is one running copy of the module. Once a call has failed, err
// is set and every later call returns zero, PDFium's own sign of failure.
type instance struct {
	ctx       context.Context
	module    api.Module
	functions map[string]api.Function
	strings   map[string]uint32
	stack     [12]uint64
	err       error

	// slots is 32 bytes for small results; scratch has room bytes for large ones.
	slots, scratch, room uint32
}

func (r *Runtime) instantiate(file *file) (*instance, error) {
	ctx := context.WithValue(context.Background(), fileKey{}, file)
	module, err := r.engine.InstantiateModule(r.memories.supply(ctx), r.compiled,
		wazy.NewModuleConfig().WithName("").WithStartFunctions("_initialize"))
	if err != nil {
		return nil, fmt.Errorf("starting PDFium: %w", err)
	}
	in := &instance{ctx: ctx, module: module, functions: map[string]api.Function{}, strings: map[string]uint32{}}
	in.call("FPDF_InitLibrary")
	in.slots = in.malloc(32)
	in.reserve(scratchSize)
	return in, nil
}

func (in *instance) close() { _ = in.module.Close(in.ctx) }

// call calls a function of PDFium's C interface, whose pointers are 32 bits wide.
func (in *instance) call(name string, args ...uint32) uint32 {
	if in.err != nil {
		return 0
	}
	function, ok := in.functions[name]
	if !ok {
		function = in.module.ExportedFunction(name)
		in.functions[name] = function
	}
	for i, arg := range args {
		in.stack[i] = uint64(arg)
	}
	if function.CallWithStack(in.ctx, in.stack[:]) != nil {
		in.err = ErrAborted
		return 0
	}
	return uint32(in.stack[0])
}

// count is call for a function that returns a count, or a negative number for failure.
func (in *instance) count(name string, args ...uint32) uint32 {
	return uint32(max(int32(in.call(name, args...)), 0))
}

func (in *instance) malloc(size uint32) uint32 {
	pointer := in.call("malloc", size)
	if pointer == 0 {
		in.err = ErrAborted
	}
	return pointer
}

// reserve makes the scratch space at least size bytes long.
func (in *instance) reserve(size uint32) {
	if size > in.room {
		in.call("free", in.scratch)
		in.scratch = in.malloc(size)
		in.room = size
	}
}

// view returns the instance's own memory, valid until the next call.
func (in *instance) view(pointer, size uint32) []byte {
	p, ok := in.module.Memory().Read(pointer, size)
	if !ok || in.err != nil {
		in.err = ErrAborted
		return nil
	}
	return p
}

func (in *instance) slot(i uint32) uint32 {
	value, _ := in.module.Memory().ReadUint32Le(in.slots + 4*i)
	return value
}

func (in *instance) floatSlot(i uint32) float64 { return float64(math.Float32frombits(in.slot(i))) }

// cString returns a copy of s that lives as long as the instance.
func (in *instance) cString(s string) uint32 {
	pointer, ok := in.strings[s]
	if !ok {
		size := uint32(len(s) + 1)
		pointer = in.malloc(size)
		copy(in.view(pointer, size), s+"\x00")
		in.strings[s] = pointer
	}
	return pointer
}

// bytes calls a function whose last parameters are a buffer and its length, and
// which fills the buffer if it is long enough and returns the length needed.
// The result is a view.
func (in *instance) bytes(name string, args ...uint32) []byte {
	size := in.call(name, append(args, in.scratch, in.room)...)
	if size > in.room {
		in.reserve(size)
		size = min(in.call(name, append(args, in.scratch, in.room)...), size)
	}
	return in.view(in.scratch, size)
}

// content is bytes for a function that decodes a stream, puts the length in a
// further parameter and returns whether it succeeded. Such a function reports
// success but copies nothing unless the buffer's length is exact.
func (in *instance) content(name string, args ...uint32) ([]byte, bool) {
	if in.call(name, append(args, 0, 0, in.slots)...) == 0 {
		return nil, false
	}
	size := in.slot(0)
	in.reserve(size)
	if in.call(name, append(args, in.scratch, size, in.slots)...) == 0 {
		return nil, false
	}
	return in.view(in.scratch, size), in.err == nil
}

// text is bytes for a function that returns UTF-16.
func (in *instance) text(name string, args ...uint32) string {
	return strings.ReplaceAll(string(charset.AppendUTF16(nil, in.bytes(name, args...))), "\x00", "")
}
