#version 450
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 64, local_size_y = 1) in;
layout(std140, binding = 0) uniform Arguments { uvec4 arguments[1]; };
layout(std430, binding = 0) readonly buffer Block0 { uint storage1_4[]; };
layout(binding = 0, r32f) restrict writeonly uniform image2D image2;

vec4 quantizeFloat(vec4 color) { return max(min(color, 3.4e38), -3.4e38); }

uint findLaneLimit(uint lane, uint c) { return (lane & c >> 8 | c & ~(c >> 8)) & 31u; }

uint findLaneUp(uint lane, uint b, uint c) { return lane >= findLaneLimit(lane, c) + (b & 31u) ? lane - (b & 31u) : lane + 32u; }

uint limitLane(uint source, uint lane, uint c) { return source <= findLaneLimit(lane, c) ? source : lane + 32u; }

uint findLaneDown(uint lane, uint b, uint c) { return limitLane(lane + (b & 31u), lane, c); }

void main() {
	uint m2;
	uint u5 = (gl_SubgroupID * 32u + gl_SubgroupInvocationID) % 64u;
	uint u6 = u5 * 4u;
	m2 = u6;
	uint u8 = m2;
	m2 = u8;
	int i11 = int(m2) >> 2;
	uint u12 = storage1_4[(i11 + 2)];
	float f13 = uintBitsToFloat(u12);
	uint u14 = findLaneUp(gl_SubgroupInvocationID, 1u, 0u);
	uint u15 = u14 & 31u;
	float f16 = subgroupShuffle(f13, u15);
	uint u17 = findLaneDown(gl_SubgroupInvocationID, 1u, 31u);
	uint u18 = u17 & 31u;
	float f19 = subgroupShuffle(f13, u18);
	precise float f20 = f16 + f19;
	imageStore(image2, ivec2(int(u5), 0), quantizeFloat(vec4(f20, 0.0, 0.0, 0.0)));
}
