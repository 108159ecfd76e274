// Package gltex lets CUDA read and write OpenGL textures and buffers.
//
// [Open] connects the current GL context to a CUDA device. The [Bridge] creates textures and
// buffers or wraps the host's own, and [Bridge.Map] maps any number of them in one call.
// Each takes one of three routes, which look the same to the mapped scope: see [Route].
// [Bridge.WithShaderAccess] is the equivalent scope for compute shaders, and needs no CUDA.
//
// The package works whichever go-gl version the host uses, in a GL 4.5 context or a 3.3 one
// with the equivalent extensions. It preserves the host's bindings, settings and pending GL error.
//
// Nothing here is safe for concurrent use. Everything belongs to the thread where the
// bridge's GL context is current, and elsewhere fails with [ErrWrongContext].
package gltex
