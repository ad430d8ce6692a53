package image

import (
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

// offloadingSection is the type of an ELF .llvm.offloading section.
const offloadingSection elf.SectionType = 0x6fff4c0b

// Find returns the images in a file: a run of containers, an ELF object with an
// offloading section, or any other file that holds whole containers, such as a
// program that Sickle built.
func Find(file string) ([]Image, error) {
	if strings.HasPrefix(file, Magic) {
		return Read(file)
	}
	images, err := inSections(file)
	if err == nil && images == nil {
		images, err = scan(file)
	}
	return images, err
}

func inSections(file string) (images []Image, err error) {
	object, err := elf.NewFile(strings.NewReader(file))
	if err != nil {
		return nil, nil // it may be another system's
	}
	for _, s := range object.Sections {
		if s.Type != offloadingSection && s.Name != ".llvm.offloading" {
			continue
		}
		start := min(s.Offset, uint64(len(file)))
		more, err := Read(file[start:][:min(s.FileSize, uint64(len(file))-start)])
		if err != nil {
			return nil, fmt.Errorf("section %s: %w", s.Name, err)
		}
		images = append(images, more...)
	}
	return images, nil
}

// scan needs no symbols and no section table. What only starts like a container is not one.
func scan(file string) (images []Image, err error) {
	for {
		at := strings.Index(file, Magic)
		if at < 0 {
			break
		}
		c := container{data: file[at:]}
		if more, err := c.read(images); err == nil {
			images, file = more, file[at+len(c.data):]
		} else {
			file = file[at+len(Magic):]
		}
	}
	if images == nil {
		return nil, errors.New("no device images: there is no container at offset 0 or after it; " +
			"a program has them only if sickle built it and it launches a kernel")
	}
	return images, nil
}
