cimport bugbot_astar.native.types as c
cimport bugbot_astar.localization.lines_kernel as line_fits
