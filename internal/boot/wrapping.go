package boot

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/voln-vp/voln-vp/internal/image"
)

// maxUnpackedSize bounds a compressed kernel, which is unpacked into memory.
const maxUnpackedSize = 256 << 20

// wrapping is a container that would run as nonsense if it were taken for raw code.
type wrapping struct {
	magic, name, advice string
}

func wrappings() []wrapping {
	const unpack, linked = "unpack it first", "give the ELF, Intel HEX or raw image that it was made from"
	return []wrapping{
		{gzipMagic, "compressed with gzip", unpack},
		{"\xfd7zXZ\x00", "compressed with xz", unpack},
		{"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
		{"MZ\x00\x00zimg", "a self-unpacking EFI kernel", "give the Image that it was made from"},
		{"\x27\x05\x19\x56", "a U-Boot uImage", linked},
		{"\xd0\x0d\xfe\xed", "a device tree or FIT image", "give the kernel itself"},
		{"UF2\nWQ]\x9e", "a UF2 file", linked},
	}
}

const gzipMagic = "\x1f\x8b\x08"

// identify reads an image. With unpack, a gzip file stands for its contents,
// as it does for AArch64 boot loaders.
func identify(file *io.SectionReader, unpack bool) (*image.Image, error) {
	header := make([]byte, min(file.Size(), 8))
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), header); err != nil {
		return nil, err
	}
	if unpack && bytes.HasPrefix(header, []byte(gzipMagic)) {
		return identifyUnpacked(file)
	}
	for _, w := range wrappings() {
		if bytes.HasPrefix(header, []byte(w.magic)) {
			return nil, fmt.Errorf("it is %s, which this board's firmware does not load; %s", w.name, w.advice)
		}
	}
	return image.Read(file, file.Size())
}

func identifyUnpacked(packed io.Reader) (*image.Image, error) {
	var data []byte
	reader, err := gzip.NewReader(packed)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxUnpackedSize+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("damaged or truncated gzip file: %w", err)
	case len(data) > maxUnpackedSize:
		return nil, fmt.Errorf("it unpacks to over the limit of %d MiB; unpack it first", maxUnpackedSize>>20)
	}
	img, err := identify(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), false)
	if err != nil {
		return nil, err
	}
	for i, s := range img.Segments {
		if s.Data == nil && s.FileSize > 0 {
			img.Segments[i].Data = data[s.Offset:][:s.FileSize]
		}
	}
	return img, nil
}
