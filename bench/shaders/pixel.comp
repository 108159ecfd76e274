// The per-pixel effects that EFFECT composes. A thread does ROWS pixels, to keep several loads in flight.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 1) uniform sampler2D glow;
uniform float bloom_strength, exposure_gain, vignette_strength, grain_amount, radius, rows[12], power[3], gain[3];

vec3 bloom(vec3 c, ivec2 at) {
  vec4 scattered = textureLod(glow, (at * 0.5 + 0.25) / textureSize(glow, 0), 0);
  return c + bloom_strength * (scattered.rgb - c * scattered.a);
}

vec3 exposure(vec3 c, ivec2 at) { return c * exposure_gain; }

vec3 grade(vec3 c, ivec2 at) {
  c = vec4(c, 1) * mat3x4(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], rows[8], rows[9], rows[10], rows[11]);
  return sign(c) * pow(max(abs(c), 1e-30), vec3(power[0], power[1], power[2])) * vec3(gain[0], gain[1], gain[2]);
}

vec3 agx(vec3 c, ivec2 at) {
  const float low = -12.47393, high = 4.026069;
  c *= mat3(0.842479062, 0.078433600, 0.079223745, 0.042328242, 0.878468636, 0.079166127, 0.042375655, 0.078433600, 0.879142974);
  vec3 x = clamp((log2(max(c, 1e-30)) - low) / (high - low), 0.0, 1.0);
  c = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
  c *= mat3(1.196879005, -0.098020881, -0.099029744, -0.052896852, 1.151903130, -0.098961177, -0.052971636, -0.098043450, 1.151073673);
  return pow(clamp(c, 1e-30, 1.0), vec3(2.2));
}

vec3 vignette(vec3 c, ivec2 at) {
  vec2 corner = textureSize(source, 0) * 0.5, d = at + 0.5 - corner;
  return c * (1 - vignette_strength * smoothstep(radius * radius, 1.0, dot(d, d) / dot(corner, corner)));
}

vec3 grain(vec3 c, ivec2 at) {
  uint bits = hash(uint(at.x) + uint(at.y) * 0x9e3779b9u);
  return c * (1 + grain_amount * (int(bits >> 16) - int(bits & 0xffffu)) / 65536);
}

vec3 encode(vec3 c, ivec2 at) { return mix(1.055 * pow(c, vec3(1 / 2.4)) - 0.055, c * 12.92, lessThan(c, vec3(0.0031308))); }

vec3 dither(vec3 c, ivec2 at) { return encode(c, at) + int(uint(at.x) * 0xc13fa9a9u + uint(at.y) * 0x91e10da5u) / (255 * 4294967296.0); }

void main() {
  ivec2 first = ivec2(gl_GlobalInvocationID.x, gl_WorkGroupID.y * 16 * ROWS + gl_LocalInvocationID.y);
  vec4 colors[ROWS];
  for (int i = 0; i < ROWS; i++) colors[i] = clamped(first + ivec2(0, 16 * i));
  for (int i = 0; i < ROWS; i++) {
    ivec2 at = first + ivec2(0, 16 * i);
    imageStore(target, at, vec4(EFFECT(colors[i].rgb, at), colors[i].a));
  }
}
