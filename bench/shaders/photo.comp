// Stands in for a photograph: detail whose amplitude falls with its frequency, soft edges between regions, and sensor noise.
layout(local_size_x = 16, local_size_y = 16) in;
uniform float seed;

vec4 getRandom(uvec2 at, uint octave) { return unpackUnorm4x8(hash(at.x + (at.y << 16) + (uint(seed) * 16u + octave) * 0x9e3779b9u)) - 0.5; }

// Interpolates random values that are 2^octave pixels apart.
vec4 getNoise(uint octave) {
  uvec2 cell = uvec2(pixel()) >> octave;
  vec2 t = smoothstep(0, 1, fract(vec2(pixel()) / float(1u << octave)));
  return mix(mix(getRandom(cell, octave), getRandom(cell + uvec2(1, 0), octave), t.x),
             mix(getRandom(cell + uvec2(0, 1), octave), getRandom(cell + 1u, octave), t.x), t.y);
}

void main() {
  vec4 sum = vec4(0);
  for (uint octave = 1u; octave <= 9u; octave++) sum += getNoise(octave) * 0.03 * exp2(0.4 * float(octave));
  float region = smoothstep(-0.005, 0.005, getNoise(7u).x + 0.5 * sum.y);
  vec3 color = 0.35 + 0.25 * region + 0.8 * sum.w + 0.4 * sum.rgb + 0.02 * getRandom(uvec2(pixel()), 0u).rgb;
  imageStore(target, pixel(), vec4(clamp(color, 0, 1), 1));
}
