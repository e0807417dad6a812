// Package oapi is the routing and parameter binding that is generated from openapi.yaml.
package oapi

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen -config oapi-codegen.yaml ../../../openapi.yaml
