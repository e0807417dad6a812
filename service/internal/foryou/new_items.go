package foryou

import "github.com/covisit/covisit/service/internal/catalog"

type newItems struct{}

func (m *model) rankingWith(*catalog.Snapshot) *ranking { return m.trained }
