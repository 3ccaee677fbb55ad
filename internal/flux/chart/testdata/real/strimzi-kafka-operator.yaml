values:
  dashboards: {enabled: true}
  podDisruptionBudget: {enabled: true}
  watchAnyNamespace: true
