// Scales a texture into a box, in linear RGB, and converts it to the framebuffer's color over a background.
// Its curves are those of transfer.cu and hdr.cu. Linear 1 is 203 cd/m².
uniform sampler2D source;
uniform vec4 box; // corner and size, in pixels
uniform vec3 background;
uniform bool gray;
uniform int alpha;

// For a gamma, exponent is applied to each channel. For HLG, color is multiplied by gain * luminance^exponent.
struct Transfer {
	int encoding;
	float exponent, gain;
	vec3 weights; // of luminance
};
uniform Transfer decoding, encoding;
uniform mat3 primaries;
uniform vec2 peaks; // the content's and the display's, as PQ values
uniform float whiteGain;

// The values of pixel.Alpha and pixel.Encoding.
const int ignored = 0, straight = 1, premultipliedEncoded = 3;
const int srgb = 2, gamma = 4, pq = 5, hlg = 6;
const int maxTaps = 8;

const float m1 = 2610.0 / 16384.0, m2 = 2523.0 / 32.0, c1 = 3424.0 / 4096.0, c2 = 2413.0 / 128.0, c3 = 2392.0 / 128.0;
const float hlgA = 0.17883277, hlgB = 0.28466892, hlgC = 0.55991073;

out vec4 color;

vec3 raise(vec3 v, float exponent) { return pow(max(v, 1e-30), vec3(exponent)); }

vec3 decodePQ(vec3 v) {
	vec3 p = raise(min(v, 1.0), 1.0 / m2);
	return raise((p - c1) / (c2 - c3 * p), 1.0 / m1) * (10000.0 / 203.0);
}

vec3 encodePQ(vec3 v) {
	vec3 y = raise(min(v * (203.0 / 10000.0), 1.0), m1);
	return raise((c1 + c2 * y) / (1.0 + c3 * y), m2);
}

vec3 applyOOTF(vec3 v, Transfer t) { return v * t.gain * pow(max(dot(v, t.weights), 1e-20), t.exponent); }

vec3 decode(vec3 v) {
	vec3 magnitude = abs(v);
	switch (decoding.encoding) {
	case srgb:
		return mix(sign(v) * raise((magnitude + 0.055) / 1.055, 2.4), v / 12.92, lessThanEqual(magnitude, vec3(0.04045)));
	case gamma:
		return sign(v) * min(raise(magnitude, decoding.exponent), 1e12);
	case pq:
		return decodePQ(v);
	case hlg:
		v = clamp(v, 0.0, 2.0);
		return applyOOTF(mix((exp((v - hlgC) / hlgA) + hlgB) / 12.0, v * v / 3.0, lessThanEqual(v, vec3(0.5))), decoding);
	}
	return v;
}

vec3 encode(vec3 v) {
	vec3 magnitude = abs(v);
	switch (encoding.encoding) {
	case srgb:
		return mix(sign(v) * (1.055 * raise(magnitude, 1.0 / 2.4) - 0.055), v * 12.92, lessThanEqual(magnitude, vec3(0.0031308)));
	case gamma:
		return sign(v) * raise(magnitude, encoding.exponent);
	case pq:
		return encodePQ(v);
	case hlg:
		v = applyOOTF(max(v, 0.0), encoding);
		return mix(hlgA * log(max(12.0 * v - hlgB, 1e-30)) + hlgC, sqrt(3.0 * v), lessThanEqual(v, vec3(1.0 / 12.0)));
	}
	return v;
}

// Desaturates a color into the gamut, and applies the EETF of ITU-R BT.2390 to its largest channel.
vec3 compressRange(vec3 v) {
	float y = max(dot(v, encoding.weights), 0.0), lowest = min(min(v.r, v.g), v.b);
	if (lowest < 0.0) v = (v - lowest) * (y / (y - lowest));
	float largest = max(max(v.r, v.g), v.b), width = 1.5 * (peaks.x - peaks.y);
	float u = max((peaks.x - encodePQ(vec3(largest)).x) / width, 0.0);
	return u < 1.0 ? v * (decodePQ(vec3(peaks.y - width * u * u * u / 3.0)).x / largest) : v;
}

// A texel as premultiplied linear RGB.
vec4 loadLinear(ivec2 at) {
	// Unlike texelFetch, this obeys the sampler, which disables GL's own sRGB decoding.
	vec4 c = textureLod(source, (vec2(at) + 0.5) / vec2(textureSize(source, 0)), 0.0);
	c = clamp(mix(c, vec4(0.0), isnan(c)), -65504.0, 65504.0);
	if (gray) c.rgb = c.rrr;
	c.a = alpha == ignored ? 1.0 : clamp(c.a, 0.0, 1.0);
	if (alpha == premultipliedEncoded && c.a > 0.0) c.rgb /= c.a;
	c.rgb = decode(c.rgb);
	if (alpha == straight || alpha == premultipliedEncoded) c.rgb *= c.a;
	return c;
}

// The mean over a pixel's footprint. That is at least a texel wide, which makes enlarging bilinear.
vec4 average(vec2 center, vec2 footprint) {
	vec2 low = center - 0.5 * footprint, high = center + 0.5 * footprint;
	ivec2 first = ivec2(floor(low)), end = ivec2(ceil(high));
	ivec2 stride = (end - first + maxTaps - 1) / maxTaps | 1; // odd, to sample both colors of a fine pattern
	vec4 sum = vec4(0.0);
	float total = 0.0;
	for (int y = first.y; y < end.y; y += stride.y) {
		for (int x = first.x; x < end.x; x += stride.x) {
			vec2 overlap = min(vec2(ivec2(x, y) + stride), high) - max(vec2(x, y), low);
			sum += overlap.x * overlap.y * loadLinear(ivec2(x, y));
			total += overlap.x * overlap.y;
		}
	}
	return sum / total;
}

void main() {
	vec2 at = gl_FragCoord.xy - box.xy, size = vec2(textureSize(source, 0));
	vec4 c = vec4(0.0);
	if (all(greaterThan(at, vec2(0.0))) && all(lessThan(at, box.zw))) {
		vec2 scale = size / box.zw;
		c = size == box.zw ? loadLinear(ivec2(at)) : average(at * scale, max(scale, 1.0));
	}
	c.rgb = primaries * c.rgb;
	if (peaks.x > peaks.y) c.rgb = compressRange(c.rgb);
	color = vec4(clamp(encode((c.rgb + (1.0 - c.a) * background) * whiteGain), -65504.0, 65504.0), 1.0);
}
