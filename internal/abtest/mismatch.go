package abtest

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// mismatchLevel is the p-value below which the split counts as broken.
const mismatchLevel = 0.001

// sampleRatioP is the p-value of Pearson's chi-square test that the variants' numbers of users fit their shares.
func sampleRatioP(variants []Variant) float64 {
	var users, shares float64
	for _, variant := range variants {
		users += float64(variant.Users)
		shares += variant.Share
	}

	var pearson, deviance float64
	degrees := -1
	fewestExpected := math.Inf(1)

	for _, variant := range variants {
		observed := float64(variant.Users)
		if variant.Share <= 0 {
			if observed > 0 {
				return 0
			}

			continue
		}

		expected := users * variant.Share / shares
		pearson += (observed - expected) * (observed - expected) / expected
		if observed > 0 {
			deviance += 2 * observed * math.Log(observed/expected)
		}

		degrees++
		fewestExpected = min(fewestExpected, expected)
	}

	if users <= 0 || degrees < 1 {
		return 1
	}

	// Where a variant expects under five users, Pearson's statistic takes one early user for a broken split.
	// The likelihood ratio test does not, so it must then agree.
	statistic := pearson
	if fewestExpected < 5 {
		statistic = min(pearson, max(0, deviance))
	}

	return mathext.GammaIncRegComp(float64(degrees)/2, statistic/2)
}
