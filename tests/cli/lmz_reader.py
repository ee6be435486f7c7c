"""Reads packed splats by docs/spec/lmz.md and range-coder.md alone, to hold them to the code."""

import io
import json
import math
import struct
import zlib
from collections import defaultdict

import numpy as np


def lg(v):
    top = v.bit_length() - 1
    return 16 * top + (v << 4 >> top & 15)


def bits_for(v):
    return min(max(v >> 4, 0), 14)


class Decoder:
    def __init__(self, file):
        self.file, self.range, self.code = file, 2**32 - 1, int.from_bytes(file.read(4), "big")
        self.weights, self.local = defaultdict(lambda: (0, 0)), defaultdict(int)
        self.column, self.contexts = 0, (0, 0)

    def narrow(self, start, size):
        self.code, self.range = self.code - start, size
        while self.range < 2**24:
            self.code, self.range = self.code << 8 | self.file.read(1)[0], self.range << 8

    def flag(self, *node):
        keys = [node, *((node, *each) for each in enumerate(self.contexts))]
        total = sum(self.weights[key][0] for key in keys)
        total += sum(self.local[node, self.column + i] for i in (-1, 0, 1))
        level = min(max((total >> 8) + 160, 0), 319)
        odds = 16 + level % 16 << level // 16
        z = 65536 * odds // (odds + 16384)
        s = (self.range >> 16) * z
        bit = int(self.code >= s)
        self.narrow(*((s, self.range - s) if bit else (0, s)))
        error = (0 if bit else 65536) - z
        self.local[node, self.column] += (error >> 6) - (self.local[node, self.column] >> 3)
        for key in keys:
            weight, n = self.weights[key]
            weight += error * (189000 // (n + 22) + 350) + 2**17 >> 18
            self.weights[key] = weight, min(n + 1, 1023)
        return bit

    def bits(self, k):
        if k > 16:
            return self.bits(k - 16) << 16 | self.bits(16)
        s = self.range >> k
        v = self.code // s
        self.narrow(v * s, s)
        return v

    def tree(self, learnt, k, *node):
        v = 0
        for depth in range(min(learnt, k)):
            v = 2 * v + self.flag("tree", depth, v, *node)
        plain = max(k - learnt, 0)
        return v << plain | self.bits(plain)

    def tally(self, most, *node):
        return next((n for n in range(most) if not self.flag("tally", min(n, 8), *node)), most)

    def magnitude(self, *node):
        w = self.tally(26, *node)
        return w if w < 2 else 1 << w - 1 | self.tree(1, w - 1, min(w - 2, 5), *node)

    def signed(self, *node):
        size = self.magnitude(*node)
        return -size if size and self.bits(1) else size

    def size(self, b, *node):
        whole = self.tally(17, *node)
        return whole << b | self.tree(2, b, min(whole, 2), *node)

    def given(self, *contexts):
        self.contexts = contexts
        return self


def read_splat(coder, near, crowd, here, c, step, waves):
    """An RGB splat's place in its cell, shape, colour and wave; and its contexts for the next."""
    is_wave = waves and coder.given(near["V"], crowd).flag("wave")
    before = here and 1 + near["Y"] + (16 if here > 1 else 0)
    size = coder.given(before, crowd // 2).magnitude("luma")
    h = [size and coder.given(3 * near["h"][0] + min(here, 1), 0).flag("sign", 0)]
    t, level = [-size if h[0] else size], min(lg(size + 1) // 8, 14)
    for i in (1, 2):
        coder.given(level, crowd // 2 if i == 1 else min(size, 4))
        size = 0 if is_wave else coder.magnitude("chroma", i)
        coder.given(3 * near["h"][i] + h[i - 1], level // 2 * 2 + h[0])
        h.append(size and 1 + coder.flag("sign", i))
        t.append(-size if (h[i] == 2) != (t[0] < 0) else size)
    s = lg(max(sum(part**2 for part in t), 1)) // 2
    b, strength = bits_for(s - 8), min(s // 8, 15)
    w = coder.given(strength, crowd).size(b, "width")
    lw = 16 * w >> b
    width = min(lw // 6, 9)
    own = {"Y": level, "W": min(lw // 12, 3), "h": h, "V": int(is_wave)}
    e = coder.given(strength, 4 * width + min(crowd // 4, 3)).size(b, "stretch")
    le = 16 * e >> b
    k = e and bits_for(s + 18 + min(le, 2 * le - 24))
    a = coder.given(min(k, 7), 8 * min(le // 12, 3) + near["A"]).tree(4, k, "angle")
    own["A"] = near["A"] if k < 3 else ((16 * a >> k) + 1) // 2 % 8
    coder.given(strength, 4 * width + min(le // 12, 3))
    across = is_wave and coder.magnitude("across")
    along = is_wave and coder.signed("along")
    large = lw - 21 + le - (lg(4**b + along**2) // 2 - 16 * b)
    small = min(lw - 21 - (lg(4**b + across**2) // 2 - 16 * b), large)
    u = 2**14 * a >> k
    d = max(small, large + min(lg(min(u, 2**14 - u) + 1) - 200, 0))
    counts = bits_for(s + 16 * c - (small + large - d)), bits_for(s + 16 * c - d)
    place = [(coder.bits(n) + 0.5) / 2**n for n in counts]
    sigmas = [0.4 * 2 ** min(size / 2**b, 17) for size in (w + e, w)]
    basis = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
    color = t @ basis * step / math.sqrt(math.pi * sigmas[0] * sigmas[1]) / (0.75 if is_wave else 1)
    angle = math.pi * a / 2**k
    wave = complex(along / sigmas[0], across / sigmas[1]) / 2**b * np.exp(1j * angle)
    return [*place, *sigmas, angle, *color, wave.real, wave.imag], own


def read_band(coder, count, across, c, step, waves):
    splats, cell = [], coder.bits(30)
    crowding = defaultdict(int)
    nearby = defaultdict(lambda: {"Y": 0, "W": 0, "A": 0, "h": [0, 0, 0], "V": 0})
    while len(splats) < count:
        row, column = divmod(cell, across)
        around = (column - 1, column, column + 1)
        crowd, here = min(lg(sum(crowding[i] for i in around) + 1) // 8, 19), 0
        coder.column = column % 4096
        while len(splats) < count:
            near = nearby[column]
            coder.given(crowd, 1 + near["Y"] if here else near["W"])
            if not coder.flag("another", min(here, 3)):
                break
            (x, y, *rest), own = read_splat(coder, near, crowd, here, c, step, waves)
            nearby.update(dict.fromkeys(around, own))
            splats.append([(column + x) * 2**c - 4, (row + y) * 2**c - 4, *rest])
            here += 1
        crowding[column] = crowding[column] * 5 // 8 + 16 * min(here, 8)
        cell += 1
    return splats


def read_splats(raw):
    """The background and rows of x, y, sigma along, sigma across, angle, RGB and wave."""
    file = io.BytesIO(raw)

    def number():
        byte = file.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * number()

    def text():
        size, packed = number(), number()
        return zlib.decompress(file.read(packed)) if packed else file.read(size)

    assert file.read(7) == b"\x89LMZ\3\2\0"
    assert zlib.crc32(raw[:-4]) == int.from_bytes(raw[-4:], "little")
    width, height, (step,) = number() + 8, number() + 8, struct.unpack("<f", file.read(4))
    model = json.loads(text())["model"]
    rows, waves = model["count"], model.get("kernel") == "gabor"
    text()
    c = max(((width * height // rows).bit_length() - 1) // 2, 0)
    assert file.read(2) == b"\xff\xff"
    coder = Decoder(file)
    background = np.uint32([coder.bits(32) for _ in range(3)]).view(np.float32)
    count = coder.bits(25)
    bands = coder.bits(6)
    splats = []
    for k, size in enumerate([coder.bits(30) for _ in range(bands)]):
        band = Decoder(io.BytesIO(file.read(size)))
        splats += read_band(
            band, count * (k + 1) // bands - len(splats), -(-width >> c), c, step, waves
        )
    return background, np.array(splats)
