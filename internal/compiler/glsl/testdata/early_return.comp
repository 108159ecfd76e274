#version 450
layout(local_size_x = 64, local_size_y = 1) in;
layout(std140, binding = 0) uniform Arguments { uvec4 arguments[1]; };
shared uvec4 shared2[66];
layout(binding = 0, r32f) restrict writeonly uniform image2D image4;
shared uint tallies[2];

vec4 quantizeFloat(vec4 color) { return max(min(color, 3.4e38), -3.4e38); }

void main() {
	bool m5;
	uint m4;
	float m3;
	uint m2;
	bool m22;
	bool b11 = gl_LocalInvocationID.x > 40u;
	m5 = b11;
	bool b21 = !m5;
	if (b21) {
		uint u12 = arguments[0].y;
		m4 = u12;
		m3 = 0.0;
		m2 = 304u;
		m2 = (gl_LocalInvocationID.x * 16u) + m2;
	}
	m22 = b21;
	for (;;) {
		if (m22) {
			int i13 = int(m2) >> 4;
			uvec4 u14 = shared2[(i13 + (-17))];
			float f15 = uintBitsToFloat(u14.x);
			float f18 = uintBitsToFloat(u14.w);
			precise float f19 = fma(f15, f18, m3);
			m3 = f19;
		}
		barrier();
		if (m22) {
			m22 = false;
			for (;;) {
				m4 = m4 - 1u;
				bool b20 = m4 != 0u;
				m5 = b20;
				if (!m5) {
					break;
				}
				m22 = true;
				break;
			}
		}
		barrier();
		tallies[0u] = 0u;
		barrier();
		atomicAdd(tallies[0u], uint(m22));
		barrier();
		uint u23 = tallies[0u];
		if (u23 == 0u) {
			break;
		}
	}
	if (b21) {
		imageStore(image4, ivec2(int(gl_LocalInvocationID.x), 0), quantizeFloat(vec4(m3, 0.0, 0.0, 0.0)));
	}
}
