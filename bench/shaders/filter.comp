// One filter that reads neighbors through the texture cache, named by EFFECT.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 1) uniform sampler2D wider;
uniform float amount, extent[2], direction[2], offsets[TAPS], weights[TAPS];

// The mean of four bilinear samples around a point, in texels.
vec4 quad(sampler2D image, vec2 center, float d) {
  vec2 texel = 1.0 / textureSize(image, 0);
  vec4 box = (center.xyxy + vec4(-d, -d, d, d)) * texel.xyxy;
  return (textureLod(image, box.xy, 0) + textureLod(image, box.zy, 0) + textureLod(image, box.xw, 0) + textureLod(image, box.zw, 0)) / 4;
}

float luminance(vec3 c) { return dot(c, vec3(0.2126, 0.7152, 0.0722)); }

// Bloom's first level is the mean, scaled down to the luminance of Karis's average. Alpha is that scale.
vec4 first_down(ivec2 at) {
  vec2 texel = 1.0 / textureSize(source, 0), last = vec2(equal(2 * at + 1, textureSize(source, 0)));
  vec2 tent[4] = {1 + last, vec2(3), vec2(3), 1 - last}, karis = vec2(0);
  vec3 sum = vec3(0);
  for (int i = 0; i < 16; i++) {
    vec3 c = textureLod(source, (2 * at + vec2(i % 4, i / 4) - 0.5) * texel, 0).rgb;
    float weight = tent[i % 4].x * tent[i / 4].y / 64, l = luminance(c);
    sum += c * weight;
    karis += vec2(l, 1) * (weight / (1 + amount * l));
  }
  return vec4(sum, 1) * min(karis.x / max(karis.y * luminance(sum), 1e-30), 1.0);
}

// Four bilinear samples at the corners of a box, in texels. share is the weight of its upper sides.
vec4 corners(sampler2D image, vec4 box, vec2 share) {
  box /= textureSize(image, 0).xyxy;
  return mix(mix(textureLod(image, box.xy, 0), textureLod(image, box.zy, 0), share.x),
             mix(textureLod(image, box.xw, 0), textureLod(image, box.zw, 0), share.x), share.y);
}

// The part of a texel that is inside the image. Weighting by it conserves energy at the borders.
vec2 coverage(ivec2 at) { return clamp(vec2(extent[0], extent[1]) - at, 0.0, 1.0); }

vec4 down(ivec2 at) {
  vec2 first = coverage(2 * at), second = coverage(2 * at + 1);
  return corners(source, vec4(2 * at + 0.5 - 0.25 * min(at, 1), 2 * at + 1.5 + 0.25 * coverage(2 * at + 2)), second / (first + second));
}

vec4 up(ivec2 at) {
  vec2 odd = at & 1, before = (0.375 - 0.25 * odd) * min(at / 2, 1), after = 0.125 * coverage(at + 2) + 0.25 * odd * coverage(at + 1);
  vec2 share = (1 - before + after) / 2, center = at / 2 + 0.5;
  vec4 own = clamped(at), glow = corners(wider, vec4(center - before / (1 - share), center + after / share), share);
  return vec4(mix(own.rgb, glow.rgb, amount), own.a);
}

// Each bilinear sample stands for two taps.
vec4 blur(ivec2 at) {
  vec2 texel = 1.0 / textureSize(source, 0), along = vec2(direction[0], direction[1]) * texel, center = (at + 0.5) * texel;
  vec4 sum = vec4(0);
  for (int i = 0; i < TAPS; i++) sum += weights[i] * textureLod(source, center + offsets[i] * along, 0);
  return sum;
}

// Four samples, two thirds of a texel out along the diagonals, weigh the 3×3 pixels evenly.
vec4 sharpen(ivec2 at) {
  vec4 center = clamped(at), mean = (quad(source, at + 0.5, 2.0 / 3) * 9 - center) / 8;
  return max(center + amount * (center - mean), 0.0);
}

vec4 middle(vec4 a, vec4 b, vec4 c) { return max(min(a, b), min(max(a, b), c)); }

// The median of 3×3 is the middle of the rows' greatest minimum, middle median and least maximum.
vec4 median(ivec2 at) {
  vec4 low = vec4(0), high = vec4(65504), middles[3];
  for (int y = 0; y < 3; y++) {
    vec4 a = clamped(at + ivec2(-1, y - 1)), b = clamped(at + ivec2(0, y - 1)), c = clamped(at + ivec2(1, y - 1));
    low = max(low, min(min(a, b), c));
    high = min(high, max(max(a, b), c));
    middles[y] = middle(a, b, c);
  }
  return middle(low, middle(middles[0], middles[1], middles[2]), high);
}

void main() { imageStore(target, pixel(), EFFECT(pixel())); }
