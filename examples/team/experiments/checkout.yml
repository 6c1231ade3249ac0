experiments:
  one_page_checkout:
    description: Address and payment on one page.
    owner: checkout-team
    tags: [checkout]
    start: 2026-03-02
    days: 14
    control: control
    variants: {control: 50, treatment: 50}
    primary: conversion
    guardrails: {page_views_per_user: 15%}
    metrics: [spend]
    segments: [plan]
    covariates: [seats]
