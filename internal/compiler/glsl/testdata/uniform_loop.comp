#version 450
layout(local_size_x = 64, local_size_y = 1) in;
layout(std140, binding = 0) uniform Arguments { uvec4 arguments[1]; };
shared uvec4 shared2[66];
layout(binding = 0, r32f) restrict writeonly uniform image2D image4;

vec4 quantizeFloat(vec4 color) { return max(min(color, 3.4e38), -3.4e38); }

void main() {
	uint m4;
	float m3;
	uint m2;
	uint u8 = arguments[0].y;
	m4 = u8;
	m3 = 0.0;
	m2 = 304u;
	m2 = (gl_LocalInvocationID.x * 16u) + m2;
	for (;;) {
		int i9 = int(m2) >> 4;
		uvec4 u10 = shared2[(i9 + (-17))];
		float f11 = uintBitsToFloat(u10.x);
		float f14 = uintBitsToFloat(u10.w);
		precise float f15 = fma(f11, f14, m3);
		m3 = f15;
		barrier();
		m4 = m4 - 1u;
		bool b16 = m4 != 0u;
		if (!b16) {
			break;
		}
	}
	imageStore(image4, ivec2(int(gl_LocalInvocationID.x), 0), quantizeFloat(vec4(m3, 0.0, 0.0, 0.0)));
}
