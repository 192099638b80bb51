"""Writes one array through each of HDF5's filter plug-ins: write_filtered.py FILE"""

import sys

import h5py
import numpy as np

FILTERS = {"plain": None, "blosc": 32001, "bzip2": 307, "lz4": 32004}

values = (np.arange(8 * 64 * 64, dtype="uint16") // 9 % 50).reshape(8, 64, 64)
with h5py.File(sys.argv[1], "w") as file:
    for name, number in FILTERS.items():
        dataset = file.create_dataset(name, data=values, chunks=(2, 64, 64), compression=number)
        # HDF5 stores a chunk as it is when an optional filter fails.
        assert number is None or dataset.id.get_storage_size() < values.nbytes
