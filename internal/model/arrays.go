package model

import (
	"slices"

	"gpusample/internal/term"
)

// A VariableArray is a scalar variable, or all variables whose names have the same stem before the brackets.
type VariableArray struct {
	Name string `json:"name"`
	// Dimensions is empty for a scalar. Dimensions with the same name have the same labels, in all arrays of a model.
	Dimensions []term.Dimension `json:"dimensions"`
	// Indices has each element's index among the model's variables, in row-major order. It is -1 where there is none.
	Indices []int `json:"indices"`
}

// An arrayBlock is a part of an array whose variables are consecutive.
type arrayBlock struct {
	term.Array
	first, end int // its range of Structure.Names
}

// addArray adds the variables of an array, or of a part of one, and returns the index of the first.
func (s *Structure) addArray(array term.Array) int {
	first := len(s.Names)
	s.Names = append(s.Names, array.ListNames()...)
	s.arrayBlocks = append(s.arrayBlocks, arrayBlock{array, first, len(s.Names)})
	return first
}

func (s *Structure) addScalarVariable(scalar term.Scalar) int {
	if scalar.Element != nil {
		return s.addArray(*scalar.Element)
	}
	return s.addVariable(scalar.Name)
}

// ListArrays groups all variables into arrays, in the order of their first variables.
func (s *Structure) ListArrays() (arrays []VariableArray) {
	blockByFirst, blocksByStem := map[int]arrayBlock{}, map[string][]arrayBlock{}
	for _, block := range s.arrayBlocks {
		if block.end > block.first {
			blockByFirst[block.first], blocksByStem[block.Stem] = block, append(blocksByStem[block.Stem], block)
		}
	}
	for index := 0; index < len(s.Names); {
		block, isArray := blockByFirst[index]
		if !isArray {
			arrays = append(arrays, VariableArray{s.Names[index], []term.Dimension{}, []int{index}})
			index++
			continue
		}
		if blocks := blocksByStem[block.Stem]; blocks[0].first == index {
			arrays = append(arrays, mergeBlocks(blocks))
		}
		index = block.end
	}
	disambiguateDimensions(arrays)
	return arrays
}

// mergeBlocks returns the array whose labels are the union of the blocks' labels, in order of appearance.
func mergeBlocks(blocks []arrayBlock) VariableArray {
	array, size := VariableArray{Name: blocks[0].Stem}, 1
	positions := make([]map[string]int, len(blocks[0].Dimensions))
	for d := range positions {
		dimension := term.Dimension{Name: blocks[0].Dimensions[d].Name}
		positions[d] = map[string]int{}
		for _, block := range blocks {
			for _, label := range block.Dimensions[d].Labels {
				if _, isKnown := positions[d][label]; !isKnown {
					positions[d][label], dimension.Labels = len(dimension.Labels), append(dimension.Labels, label)
				}
			}
		}
		array.Dimensions, size = append(array.Dimensions, dimension), size*len(dimension.Labels)
	}
	array.Indices = slices.Repeat([]int{-1}, size)
	for _, block := range blocks {
		for index := block.first; index < block.end; index++ {
			offset, stride, remainder := 0, 1, index-block.first
			for d, dimension := range slices.Backward(block.Dimensions) {
				offset += stride * positions[d][dimension.Labels[remainder%len(dimension.Labels)]]
				stride, remainder = stride*len(positions[d]), remainder/len(dimension.Labels)
			}
			array.Indices[offset] = index
		}
	}
	return array
}

// disambiguateDimensions prefixes the array's name to a dimension's name that already means something else.
func disambiguateDimensions(arrays []VariableArray) {
	labelsByName := map[string][]string{"chain": nil, "draw": nil}
	for _, array := range arrays {
		labelsByName[array.Name] = nil
	}
	for _, array := range arrays {
		for d := range array.Dimensions {
			dimension := &array.Dimensions[d]
			for {
				labels, isTaken := labelsByName[dimension.Name]
				isRepeated := slices.ContainsFunc(array.Dimensions[:d], func(other term.Dimension) bool { return other.Name == dimension.Name })
				if !isTaken || !isRepeated && slices.Equal(labels, dimension.Labels) {
					break
				}
				dimension.Name = array.Name + "_" + dimension.Name
			}
			labelsByName[dimension.Name] = dimension.Labels
		}
	}
}
