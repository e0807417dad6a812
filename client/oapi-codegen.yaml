package: client
output: client.gen.go
generate:
  client: true
  models: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [BOM, CTR, LLR, MRR, NDCG, PMI, RP3]
  overlay:
    path: overlay.yaml
  skip-prune: true
  generate-types-for-anonymous-schemas: true
  prefer-skip-optional-pointer-on-container-types: true
compatibility:
  always-prefix-enum-values: true
