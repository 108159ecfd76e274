# The image stays sharp where the mask is white.
image(file="focus.png", as=focus)
save(as=sharp)
blur(sigma=8)
blend(with=sharp, mode=replace, mask=focus)
tonemap dither
