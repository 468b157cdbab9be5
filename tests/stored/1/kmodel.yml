secrets:
  recipients:
    - age1gp9gq6pmf99gnk7x2h8rgdu8t5lzhqzrdecu2ppqmm7mykqws58s0ax964
