// Stands in for presenting: it reads every pixel. No color is negative, so it writes none.
layout(local_size_x = 16, local_size_y = 16) in;

void main() {
  vec4 color = clamped(pixel());
  if (color.r + color.g + color.b + color.a < 0) imageStore(target, pixel(), color);
}
