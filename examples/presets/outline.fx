# Lines at silhouettes and creases, from the frame's depth, its camera, and view-space normals in the extra image "normal".
tonemap
kernel(file="outline.ptx", space=linear_straight)
fxaa dither
