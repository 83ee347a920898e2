package backend

import (
	"slices"
	"strconv"
	"strings"

	"gpusample/gpu"
	"gpusample/internal/inputerr"
)

// The device choices besides a list of device indices.
const (
	Auto = "auto"
	CPU  = "cpu"
)

// ValidateChoice rejects a device choice that is neither Auto, CPU nor a comma-separated list of distinct indices.
func ValidateChoice(choice string) error {
	if choice == Auto || choice == CPU {
		return nil
	}
	_, err := parseIndices(choice)
	return err
}

func parseIndices(choice string) (indices []int, err error) {
	for item := range strings.SplitSeq(choice, ",") {
		item = strings.TrimSpace(item)
		switch index, err := strconv.Atoi(item); {
		case (item == Auto || item == CPU) && strings.Contains(choice, ","):
			return nil, inputerr.Errorf("device is %q, but %s cannot be part of a list; give it alone, or list only device numbers, such as 0,1", choice, item)
		case err != nil || index < 0:
			return nil, inputerr.Errorf("device is %q, and must be auto, cpu or a number that gpusample devices shows, or a list of numbers such as 0,1", choice)
		case slices.Contains(indices, index):
			return nil, inputerr.Errorf("device is %q, which lists device %d twice; list each device once", choice, index)
		default:
			indices = append(indices, index)
		}
	}
	return indices, nil
}

// findListedDevices returns the devices of a choice that is a list of indices.
func (s Selector) findListedDevices(choice string) (listed []gpu.Device, err error) {
	indices, err := parseIndices(choice)
	if err != nil {
		return nil, err
	}
	devices, err := s.Driver.ListDevices()
	if err != nil {
		return nil, err
	}
	for _, index := range indices {
		if index >= len(devices) {
			return nil, inputerr.Errorf("there is no device %d; gpusample devices lists the %d that there are", index, len(devices))
		}
		listed = append(listed, devices[index])
	}
	return listed, nil
}

// describeDevices returns the choice that selects devices, and their names.
func describeDevices(devices []gpu.Device) (choice, name string) {
	var indices, names []string
	for _, device := range devices {
		indices, names = append(indices, strconv.Itoa(device.Index)), append(names, device.Name)
	}
	return strings.Join(indices, ","), strings.Join(names, " + ")
}
