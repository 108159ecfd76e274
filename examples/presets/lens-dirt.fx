# Highlights scatter into a glow, which lights up the dirt on the lens.
image(file="dirt.png", as=dirt)
save(as=scene)
resize(height=135, filter=area) kernel(file="highlights.ptx", threshold=1, gain=10) blur(sigma=14) save(as=glow)
load(from=dirt) blend(with=glow, mode=multiply) save(as=lit)
load(from=scene) blend(with=lit, mode=add)
tonemap dither
