#version 450
layout(local_size_x = 64, local_size_y = 1) in;
layout(std140, binding = 0) uniform Arguments { uvec4 arguments[1]; };
layout(std430, binding = 0) readonly buffer Block0 { uint storage1_4[]; };
layout(binding = 0, r32f) restrict writeonly uniform image2D image2;
shared uint exchange[128];

vec4 quantizeFloat(vec4 color) { return max(min(color, 3.4e38), -3.4e38); }

uint findLaneLimit(uint lane, uint c) { return (lane & c >> 8 | c & ~(c >> 8)) & 31u; }

uint findLaneUp(uint lane, uint b, uint c) { return lane >= findLaneLimit(lane, c) + (b & 31u) ? lane - (b & 31u) : lane + 32u; }

uint limitLane(uint source, uint lane, uint c) { return source <= findLaneLimit(lane, c) ? source : lane + 32u; }

uint findLaneDown(uint lane, uint b, uint c) { return limitLane(lane + (b & 31u), lane, c); }

void main() {
	uint m2;
	uint u5 = gl_LocalInvocationID.x * 4u;
	m2 = u5;
	uint u7 = m2;
	m2 = u7;
	int i10 = int(m2) >> 2;
	uint u11 = storage1_4[(i10 + 2)];
	float f12 = uintBitsToFloat(u11);
	uint u13 = findLaneUp(gl_LocalInvocationIndex & 31u, 1u, 0u);
	uint u14 = u13 & 31u;
	exchange[gl_LocalInvocationIndex] = floatBitsToUint(f12);
	uint u16 = findLaneDown(gl_LocalInvocationIndex & 31u, 1u, 31u);
	uint u17 = u16 & 31u;
	exchange[(gl_LocalInvocationIndex + 64u)] = floatBitsToUint(f12);
	memoryBarrierShared(); barrier();
	uint u15 = exchange[((gl_LocalInvocationIndex & ~31u) + u14)];
	uint u18 = exchange[(((gl_LocalInvocationIndex & ~31u) + u17) + 64u)];
	memoryBarrierShared(); barrier();
	precise float f19 = uintBitsToFloat(u15) + uintBitsToFloat(u18);
	imageStore(image2, ivec2(int(gl_LocalInvocationID.x), 0), quantizeFloat(vec4(f19, 0.0, 0.0, 0.0)));
}
