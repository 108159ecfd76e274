uniform vec4 corners; // left, top, right and bottom, in clip space
uniform sampler2D sprite;

#ifdef VERTEX
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(mix(corners.xy, corners.zw, uv), 0.0, 1.0);
}
#else
in vec2 uv;
out vec4 color;
void main() { color = texture(sprite, uv); }
#endif
