# Exponential fog, from the frame's depth and camera.
kernel(file="fog.ptx", space=linear_straight, density=0.04)
tonemap dither
