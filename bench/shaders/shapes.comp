// Aliased disks and rotated squares of random colors, one in each cell of 48×48 pixels. About a tenth of the pixels lie on an edge.
layout(local_size_x = 16, local_size_y = 16) in;
uniform float seed;

void main() {
  uvec2 cell = uvec2(pixel()) / 48u;
  uint bits = hash(cell.x + (cell.y << 16) + uint(seed) * 0x9e3779b9u);
  vec4 random = unpackUnorm4x8(bits);
  vec2 at = vec2(uvec2(pixel()) % 48u) - 23.7, axis = vec2(cos(6.3 * random.w), sin(6.3 * random.w));
  float radius = (bits & 1u) == 0u ? length(at) : 1.2 * max(abs(dot(at, axis)), abs(dot(at, vec2(-axis.y, axis.x))));
  imageStore(target, pixel(), vec4(radius < 20 ? 0.2 + 0.8 * random.rgb : vec3(0.1), 1));
}
