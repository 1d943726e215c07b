name: powers of two
source code: |
  , blank: 0
