# A YOLO for 160x120 frames on a CPU. Its finest head has a stride of 4, as half of all resources
# and exit signs are under 7 pixels tall. Widths are multiples of 16, which vector units like best.
nc: 7
activation: nn.ReLU()
reg_max: 1

backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]] # 1: stride 4
  - [-1, 1, Conv, [48, 3, 2]]
  - [-1, 1, Conv, [48, 3, 1]] # 3: stride 8
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, Bottleneck, [64, true, 1, [3, 3], 0.75]] # 5: stride 16
  - [-1, 1, Conv, [96, 3, 2]]
  - [-1, 1, Bottleneck, [96, true, 1, [3, 3], 0.67]] # 7: stride 32

head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]] # 10
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, Conv, [48, 1, 1]] # 13
  - [-1, 1, Conv, [16, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 1], 1, Concat, [1]]
  - [-1, 1, Conv, [16, 1, 1]] # 17
  - [[17, 13, 10], 1, Detect, [nc]]
