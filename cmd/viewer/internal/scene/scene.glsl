// One program draws the sky, the objects, and their mirror image in the water.
// The water has no surface: reflections keep their own depth and motion, as depth of field and TAA require.

struct Lamp { vec4 position, color; };

layout(std140) uniform Frame {
    mat4 jittered, current, previous, clipToWorld, view;
    vec4 eye;
    Lamp lamps[LAMP_COUNT];
};
uniform float mirror; // -1 for the reflection

#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
#endif
VARYING Surface {
    vec3 position, normal;
    vec3 now, before; // clip x, y and w
    flat vec4 albedoMetal, emissionPaving;
} surface;

#if defined VERTEX && defined SKY

void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 1.0, 1.0);
    vec4 point = clipToWorld * vec4(gl_Position.xy, 0.0, 1.0);
    surface.position = point.xyz / point.w - eye.xyz;
    surface.now = (current * vec4(surface.position, 0.0)).xyw;
    surface.before = (previous * vec4(surface.position, 0.0)).xyw;
}

#elif defined VERTEX

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat4 model;
layout(location = 6) in vec4 albedoMetal;
layout(location = 7) in vec4 emissionPaving;
layout(location = 8) in mat4 previousModel;

void main() {
    vec4 flip = vec4(1.0, mirror, 1.0, 1.0), world = model * vec4(position, 1.0);
    mat3 axes = mat3(model);
    surface.position = world.xyz;
    surface.normal = axes * (normal / vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2])));
    surface.now = (current * (world * flip)).xyw;
    surface.before = (previous * (previousModel * vec4(position, 1.0) * flip)).xyw;
    surface.albedoMetal = albedoMetal;
    surface.emissionPaving = emissionPaving;
    gl_Position = jittered * (world * flip);
}

#else

layout(location = 0) out vec4 color;
layout(location = 1) out vec2 motion;
layout(location = 2) out vec4 viewNormal;

const float PI = 3.14159265;
const vec3 SUN = vec3(-0.74, 0.05, -0.67);

vec3 dusk(vec3 ray) {
    float height = abs(ray.y), toward = 0.5 + 0.5 * dot(ray, SUN), near = toward * toward;
    near *= near;
    return vec3(0.004, 0.012, 0.045)
         + vec3(0.012, 0.06, 0.13) * exp2(-6.0 * height)
         + vec3(0.3, 0.055, 0.075) * exp2(-15.0 * height) * (0.12 + near)
         + vec3(1.5, 0.48, 0.06) * exp2(-27.0 * height) * near * near * near;
}

// Attenuates radiance that the water reflects along a ray.
vec3 attenuateReflection(vec3 light, vec3 ray) {
    float grazing = 1.0 - abs(ray.y);
    grazing *= grazing;
    return vec3(0.001, 0.005, 0.01) + light * vec3(0.8, 0.92, 1.0) * (0.1 + 0.65 * grazing * grazing);
}

float hash(vec2 cell) {
    uvec2 bits = uvec2(ivec2(cell) + 4096) * uvec2(2654435761u, 2246822519u);
    uint mixed = bits.x ^ bits.y;
    return float(((mixed ^ (mixed >> 15)) * 3266489917u) >> 8) / 16777216.0;
}

#ifdef SKY

vec3 shade() {
    vec3 ray = normalize(surface.position), light = dusk(ray);
    float height = abs(ray.y), bearing = atan(ray.x, ray.z);

    vec2 sky = vec2(bearing, height) * 60.0;
    float star = hash(floor(sky));
    vec2 fromStar = fract(sky) - 0.2 - 0.6 * fract(star * vec2(97.0, 571.0));
    light += vec3(0.7, 0.8, 1.0) * step(0.9, star) * (1.0 - smoothstep(0.0, 0.008, dot(fromStar, fromStar))) * height * 4.0;

    float cloud = sin(height * 70.0 + 2.0 * sin(bearing * 5.0) + sin(bearing * 13.0 + height * 40.0)) * sin(bearing * 4.0 + height * 25.0);
    light += light.r * vec3(0.9, 0.3, 0.2) * smoothstep(0.1, 1.0, cloud);

    float crags = 0.004 * abs(sin(bearing * 23.0)) + 0.0015 * sin(bearing * 71.0);
    float farRidge = 0.05 + 0.02 * sin(bearing * 5.0 + 1.0) - 0.014 * abs(sin(bearing * 8.0)) - crags;
    float nearRidge = 0.016 + 0.014 * sin(bearing * 7.0 + 3.0) + crags;
    light = mix(light, light * 0.22 + vec3(0.006, 0.012, 0.035), smoothstep(-0.001, 0.0, farRidge - height));
    light = mix(light, light * 0.3 + vec3(0.002, 0.004, 0.012), smoothstep(-0.001, 0.0, nearRidge - height));
    return ray.y < 0.0 ? attenuateReflection(light, ray) : light;
}

#else

// The columns' shadows from the central lamp, at an azimuth and a distance from the axis.
float colonnadeShadow(float bearing, float radius) {
    float gap = abs(fract(bearing * COLUMN_COUNT / (2.0 * PI) + 0.5) - 0.5) * 2.0 * PI / COLUMN_COUNT * COLONNADE_RADIUS;
    float behind = radius - COLONNADE_RADIUS, blur = 0.02 + 0.04 * abs(behind);
    return mix(1.0, smoothstep(COLUMN_RADIUS - blur, COLUMN_RADIUS + blur, gap), smoothstep(0.0, 0.1, behind));
}

vec3 shade() {
    vec3 point = surface.position, normal = normalize(surface.normal), albedo = surface.albedoMetal.rgb;
    vec3 toEye = eye.xyz * vec3(1.0, mirror, 1.0) - point;
    float range = length(toEye), metal = surface.albedoMetal.a;
    toEye /= range;
    float bearing = atan(point.z, point.x + 1e-6), radius = length(point.xz);

    vec2 slab = vec2(radius / 0.6 + 0.1, bearing / (2.0 * PI) * 40.0);
    slab.y += 0.5 * floor(slab.x);
    vec2 joint = (0.5 - abs(fract(slab) - 0.5)) * vec2(0.6, radius * 0.157);
    float laid = (0.78 + 0.3 * hash(floor(slab))) * (0.35 + 0.65 * smoothstep(0.004, 0.016, min(joint.x, joint.y)));
    albedo *= mix(1.0, laid, surface.emissionPaving.a);

    vec3 bounce = reflect(-toEye, normal);
    vec3 diffuse = mix(vec3(0.035, 0.035, 0.05), vec3(0.06, 0.105, 0.2), 0.5 + 0.5 * normal.y)
                 + vec3(0.55, 0.17, 0.08) * max(dot(normal, SUN), 0.0);
    vec3 gloss = 2.0 * dusk(bounce);
    for (int i = 0; i < LAMP_COUNT; i++) {
        vec3 toLamp = lamps[i].position.xyz - point;
        float squared = dot(toLamp, toLamp);
        toLamp *= inversesqrt(squared + 1e-6);
        vec3 light = lamps[i].color.rgb * max(dot(normal, toLamp), 0.0) / (squared + 0.3);
        if (i == 0) light *= colonnadeShadow(bearing, radius);
        float miss = 1.0 + 18.0 * (1.0 - dot(bounce, toLamp));
        diffuse += light;
        gloss += light * 5.0 / (miss * miss);
    }
    vec3 light = surface.emissionPaving.rgb + mix(albedo * (diffuse + 0.15 * gloss), albedo * (gloss + 0.3 * diffuse), metal);
    light = mix(vec3(0.02, 0.03, 0.07), light, exp2(-0.012 * range));
    return mirror < 0.0 ? attenuateReflection(light, toEye) : light;
}

#endif

void main() {
    color = vec4(shade(), 1.0);
    motion = 0.5 * (surface.now.xy / surface.now.z - surface.before.xy / max(surface.before.z, 1e-4));
#ifdef SKY
    viewNormal = vec4(0.0, 0.0, 1.0, 1.0);
#else
    viewNormal = vec4(mat3(view) * normalize(surface.normal * vec3(1.0, mirror, 1.0)), 1.0);
#endif
}

#endif
