// Calls into the driver with a context current, each in one cgo call.
#ifndef GLCUDA_CALL_H
#define GLCUDA_CALL_H

#include "abi.h"

// The driver's functions take only integers and pointers, each of which has a
// 64-bit register or stack slot to itself on the supported platforms. So one
// signature serves them all, and a callee ignores the arguments that it lacks.
typedef uintptr_t glcuda_word;
typedef int (*glcuda_function)(glcuda_word, glcuda_word, glcuda_word, glcuda_word, glcuda_word, glcuda_word,
	glcuda_word, glcuda_word, glcuda_word, glcuda_word, glcuda_word);

// A context, 0 for none, and the driver's functions that switch to it.
typedef struct { glcuda_word handle, get_current, push, pop; } glcuda_context;
typedef struct { glcuda_word word[11]; } glcuda_args;
typedef struct { int result; glcuda_word out[2]; } glcuda_call_result;

static inline int glcuda_invoke(glcuda_word function, glcuda_args args) {
	const glcuda_word *w = args.word;
	return ((glcuda_function)function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
}

static inline int glcuda_invoke_in(const glcuda_context *ctx, glcuda_word function, glcuda_args args) {
	glcuda_word current = 0;
	int result = ctx->handle ? glcuda_invoke(ctx->get_current, (glcuda_args){{(glcuda_word)&current}}) : 0;
	if (result) return result;
	if (current == ctx->handle) return glcuda_invoke(function, args);
	if ((result = glcuda_invoke(ctx->push, (glcuda_args){{ctx->handle}}))) return result;
	result = glcuda_invoke(function, args);
	int popped = glcuda_invoke(ctx->pop, (glcuda_args){{(glcuda_word)&current}});
	return result ? result : popped;
}

// The first outs arguments point into the result. Go's memory comes as pointers,
// which replace the argument at the same index unless they are null.
static inline glcuda_call_result glcuda_call(const glcuda_context *ctx, glcuda_word function, int outs, glcuda_args args,
	char *first, char *second, char *third, char *fourth) {
	glcuda_call_result callResult = {0};
	char *pointers[] = {first, second, third, fourth};
	for (int i = 0; i < 4; i++) {
		if (i < outs) args.word[i] = (glcuda_word)&callResult.out[i];
		else if (pointers[i]) args.word[i] = (glcuda_word)pointers[i];
	}
	callResult.result = glcuda_invoke_in(ctx, function, args);
	return callResult;
}

// The same under another name, since cgo's nocallback directive applies by name.
static inline glcuda_call_result glcuda_call_gl(const glcuda_context *ctx, glcuda_word function, int outs, glcuda_args args,
	char *first, char *second, char *third, char *fourth) {
	return glcuda_call(ctx, function, outs, args, first, second, third, fourth);
}

// If wait is a function, the copy completes before the call returns, so the host memory may be Go's.
static inline int glcuda_copy(const glcuda_context *ctx, glcuda_word function, glcuda_word wait, glcuda_copy_desc copy,
	char *dst, char *src, glcuda_word stream, int linear) {
	copy.dst.Host = (glcuda_word)dst;
	copy.src.Host = (glcuda_word)src;
	glcuda_args box = {{(glcuda_word)&copy, stream}};
	glcuda_args run = {{copy.dst.Host | copy.dst.Device, copy.src.Host | copy.src.Device, copy.WidthInBytes, stream}};
	int result = glcuda_invoke_in(ctx, function, linear ? run : box);
	return result || !wait ? result : glcuda_invoke_in(ctx, wait, (glcuda_args){{stream}});
}

typedef enum { GLCUDA_LAUNCH, GLCUDA_LAUNCH_EARLY, GLCUDA_ADD_NODE, GLCUDA_SET_NODE } glcuda_kernel_use;

// target is a stream, a graph or an executable graph; node is the one to follow or to set.
static inline glcuda_call_result glcuda_kernel(const glcuda_context *ctx, glcuda_word function, glcuda_kernel_use use,
	glcuda_kernel_params k, char *packed, size_t size, glcuda_word target, glcuda_word node) {
	glcuda_call_result callResult = {0};
	glcuda_word extra[] = {GLCUDA_PARAM_BUFFER_POINTER, (glcuda_word)packed, GLCUDA_PARAM_BUFFER_SIZE, (glcuda_word)&size, GLCUDA_PARAM_END};
	k.extra = size ? (glcuda_word)extra : 0;
	glcuda_launch_attribute early = {.id = GLCUDA_PROGRAMMATIC_SERIALIZATION, .value = 1};
	glcuda_launch_config config = {{k.grid[0], k.grid[1], k.grid[2]}, {k.block[0], k.block[1], k.block[2]}, k.sharedMemBytes, target, (glcuda_word)&early, 1};
	glcuda_args args[] = {
		[GLCUDA_LAUNCH_EARLY] = {{(glcuda_word)&config, k.function, 0, k.extra}},
		[GLCUDA_LAUNCH] = {{k.function, k.grid[0], k.grid[1], k.grid[2], k.block[0], k.block[1], k.block[2], k.sharedMemBytes, target, 0, k.extra}},
		[GLCUDA_ADD_NODE] = {{(glcuda_word)callResult.out, target, node ? (glcuda_word)&node : 0, node != 0, (glcuda_word)&k}},
		[GLCUDA_SET_NODE] = {{target, node, (glcuda_word)&k}},
	};
	callResult.result = glcuda_invoke_in(ctx, function, args[use]);
	return callResult;
}

#endif
