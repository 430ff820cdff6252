# What demo.launch.py starts with. The default heuristic, auto, jumps across open floor, which is
# quicker but leaves a student little to see.

/**:
  ros__parameters:
    heuristic: octile
