// Resolves multisampled HDR color. Each sample has the weight 1 / max(luminance, 1), and alpha is a plain mean. Both textures are on unit 0.
layout(local_size_x = 16, local_size_y = 16) in;

uniform int count; // of samples
uniform sampler2DMS source;
writeonly uniform image2D target;

void main() {
	const float limit = 1099511627776.0; // 2^40, as a stage's first load saturates
	ivec2 at = ivec2(gl_GlobalInvocationID.xy);
	if (any(greaterThanEqual(at, textureSize(source)))) {
		return;
	}
	vec4 sum = vec4(0);
	float total = 0;
	for (int i = 0; i < count; i++) {
		vec4 color = texelFetch(source, at, i);
		color = mix(clamp(color, -limit, limit), vec4(0), isnan(color));
		float weight = 1 / max(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722)), 1);
		sum += vec4(color.rgb * weight, color.a);
		total += weight;
	}
	imageStore(target, at, sum / vec4(vec3(total), count));
}
