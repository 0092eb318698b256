package qemu

import (
	"encoding/binary"
	"errors"
	"os"
)

// qcow2Header is the start of a version 2 image, and of later ones (QEMU's docs/interop/qcow2).
type qcow2Header struct {
	Magic, Version        uint32
	BackingNameOffset     uint64
	BackingNameSize       uint32
	ClusterBits           uint32
	Size                  uint64
	CryptMethod, L1Size   uint32
	L1Offset              uint64
	RefcountTableOffset   uint64
	RefcountTableClusters uint32
	Snapshots             uint32
	SnapshotsOffset       uint64
}

const (
	qcow2Magic = 0x514649fb
	// externalDataFile is an incompatible feature bit, in the last byte of the field that follows the header.
	externalDataFile = 1 << 2
)

type diskImage struct {
	format string
	size   uint64 // as the guest sees it
}

func inspectDisk(path string) (diskImage, error) {
	var header qcow2Header
	data, size, err := peek(path, 0, binary.Size(header)+8)
	if err == nil {
		_, err = binary.Decode(data, binary.BigEndian, &header)
	}
	switch {
	case err != nil || header.Magic != qcow2Magic:
		return diskImage{"raw", uint64(size)}, err
	case header.BackingNameOffset != 0 || header.Version > 2 && data[len(data)-1]&externalDataFile != 0:
		return diskImage{}, errors.New("it keeps data in another file, which its hash would not cover; join them with `qemu-img convert -O qcow2`")
	default:
		return diskImage{"qcow2", header.Size}, checkLength(size, int64(header.L1Offset)+8*int64(header.L1Size))
	}
}

// createOverlay writes an empty qcow2 image, which saves users from installing qemu-img.
// Its clusters are the header, the refcount table, one refcount block and the L1 table.
func createOverlay(path string, size uint64) error {
	const (
		clusterBits = 16
		cluster     = 1 << clusterBits
		sector      = 512
		perL1Entry  = cluster / 8 * cluster
	)
	size = (size + sector - 1) / sector * sector
	l1Entries := (size + perL1Entry - 1) / perL1Entry
	clusters := 3 + (8*l1Entries+cluster-1)/cluster

	image := make([]byte, clusters*cluster)
	_, err := binary.Encode(image, binary.BigEndian, qcow2Header{
		Magic: qcow2Magic, Version: 2, ClusterBits: clusterBits, Size: size,
		L1Size: uint32(l1Entries), L1Offset: 3 * cluster, RefcountTableOffset: cluster, RefcountTableClusters: 1,
	})
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint64(image[cluster:], 2*cluster)
	for i := range clusters {
		binary.BigEndian.PutUint16(image[2*cluster+2*i:], 1)
	}
	return os.WriteFile(path, image, 0o600)
}
