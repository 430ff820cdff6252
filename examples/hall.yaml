# A hall for a base with a lidar, with two crates that are not on its map.
size: [12, 6]
resolution: 0.05
walls:
  - [3.0, 0.0, 0.2, 2.2]
  - [3.0, 4.4, 0.2, 1.6]
  - [5.8, 2.6, 0.6, 0.6]
  - [8.8, 3.6, 0.2, 2.4]
  - [8.8, 0.0, 0.2, 1.2]
  - [0.0, 4.6, 1.4, 1.4]
unmapped:
  - [4.6, 3.9, 0.5, 0.5]
  - [7.4, 1.6, 0.5, 0.6]
start: [1.0, 1.0, 45]
goal: [11.0, 5.0]
