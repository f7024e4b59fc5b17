# A skipto wrapper. You may edit its rules; keep the closing ... line.
format: 1
wildcards:
  State: [CA, NV]
  Zip: '\d{5}'
fields:
  name:
    type: text
    rule:
    - start: SkipInto(<h1 class="title" id="name-*">)
    - start: SkipTo(Name :)
      end: StopAt(BlockTag)
  cost:
    type: money
    locale: en
    rule:
    - start: SkipTo("Numeric" Punctuation) SkipUntil($ Numeric)
      end: Close(<p>) BackTo("(")
  rating:
    type: decimal
    rule:
    - start: Json(<script type="application/ld+json">) SkipInto(<member name="value" parent="rating">)
  addresses:
    rule:
    - start: SkipIntoEach(<ul class="">)
    items:
    - start: SkipInto(<li>)
    fields:
      map:
        type: url
        rule:
        - start: SkipTo(<a href="*">) Attribute(href)
      zip:
        rule:
        - start: SkipTo(State) SkipUntil(Zip)
          end: SkipTo(Numeric)
      cards:
        rule:
        - start: SkipInto(<i>)
        items:
        - {}
        - start: SkipTo(,)
        value:
          rule:
          - {}
  hours:
    rule:
    - start: SkipInto(<pre>)
    items:
    - start: SkipTo(Newline)
      end: BackUntil(Numeric)
    value:
      rule:
      - start: SkipTo(Gap)
learned:
  origin: 0123abcd
  template:
  - SkipTo(<h1 class="title">)
  rivals:
  - path: [name]
    rule:
    - start: SkipInto(<title>)
...
