cimport bugbot_astar.native.types as c
cimport bugbot_astar.localization.lines_kernel as line_fits
cimport bugbot_astar.geometry.scan_kernel as scans
cimport bugbot_astar.localization.kalman_kernel as kalman
