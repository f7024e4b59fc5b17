# A skipto wrapper. You may edit its rules; keep the closing ... line.
format: 1
fields:
  next_page:
    type: url
    rule:
    - start: SkipUntil(<a> Next) SkipTo(<a>) Attribute(href)
  goods:
    rule:
    - start: SkipIntoEach(<table class="goods">)
    items:
    - start: SkipInto(<tr class="good">)
    fields:
      title:
        type: text
        rule:
        - start: SkipInto(<td class="what">)
      price:
        type: money
        locale: en
        rule:
        - start: SkipInto(</a> </td> <td>)
      added:
        type: date
        rule:
        - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      link:
        type: url
        rule:
        - start: SkipTo(<a>) Attribute(href)
learned:
  origin: 7514a9c7f8dbd092
  template:
  - SkipTo(<div class="top">)
  - SkipTo(<table class="goods">)
  - SkipTo(<div class="pager">)
  - SkipTo(<a class="onward">)
  - SkipTo(<div class="foot">)
  - SkipTo(<title> Corner)
  - SkipTo(<a> Corner)
  - SkipTo(</a> Goods)
  rivals:
  - path:
    - next_page
    type: text
    rule:
    - start: SkipUntil(<a> Next) SkipTo(<a>) Attribute(href)
      end: SkipTo(Numeric)
  - path:
    - next_page
    type: text
    rule:
    - start: SkipTo(<div class="pager"> <a>) Attribute(href)
  - path:
    - goods
    rule:
    - start: SkipIntoEach(<table class="goods">)
    items:
    - start: SkipInto(<tr>)
    fields:
      title:
        type: text
        rule:
        - start: SkipInto(<td class="what">)
      price:
        type: text
        rule:
        - start: SkipInto(</a> </td> <td>)
      added:
        type: text
        rule:
        - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      link:
        type: text
        rule:
        - start: SkipTo(<a>) Attribute(href)
  - path:
    - goods
    rule:
    - start: SkipTo(goods)
      end: Close(<table>)
    items:
    - start: SkipInto(<tr class="good">)
    fields:
      title:
        type: text
        rule:
        - start: SkipInto(<td class="what">)
      price:
        type: text
        rule:
        - start: SkipInto(</a> </td> <td>)
      added:
        type: text
        rule:
        - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      link:
        type: text
        rule:
        - start: SkipTo(<a>) Attribute(href)
  - path:
    - goods
    rule:
    - start: SkipTo(<table class="goods">)
      end: Close(<table>)
    items:
    - start: SkipInto(<tr class="good">)
    fields:
      title:
        type: text
        rule:
        - start: SkipInto(<td class="what">)
      price:
        type: text
        rule:
        - start: SkipInto(</a> </td> <td>)
      added:
        type: text
        rule:
        - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      link:
        type: text
        rule:
        - start: SkipTo(<a>) Attribute(href)
  - path:
    - goods
    rule:
    - start: SkipTo(goods)
      end: Close(<table>)
    items:
    - start: SkipInto(<tr>)
    fields:
      title:
        type: text
        rule:
        - start: SkipInto(<td class="what">)
      price:
        type: text
        rule:
        - start: SkipInto(</a> </td> <td>)
      added:
        type: text
        rule:
        - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      link:
        type: text
        rule:
        - start: SkipTo(<a>) Attribute(href)
  - path:
    - goods
    - title
    type: text
    rule:
    - end: SkipUntil(</a>)
  - path:
    - goods
    - title
    type: text
    rule:
    - start: SkipInto(<a>)
  - path:
    - goods
    - price
    type: text
    rule:
    - start: SkipInto(</a> </td> <td>)
      end: StopAt(BlockTag)
  - path:
    - goods
    - price
    type: text
    rule:
    - start: SkipTo(</a> </td>)
      end: SkipUntil(</td>)
  - path:
    - goods
    - added
    type: text
    rule:
    - start: SkipTo(<td>) SkipTo(<td>) SkipInto(<td>)
      end: StopAt(BlockTag)
  - path:
    - goods
    - added
    type: text
    rule:
    - start: SkipTo(. Numeric)
  - path:
    - goods
    - link
    type: text
    rule:
    - start: SkipTo(<a>) Attribute(href)
      end: SkipTo(Numeric)
  profile:
  - {path: [next_page], seen: 2, found: 2, samples: ['/garden?page=2', '/kitchen?page=2'], lengths: [14, 15], distinct: 2, captions: [next], marks: [<a>, <div>, onward, pager], medium: href, neighbours: [<a.onward>, <a>, <div.foot>, <div.pager>, <td.what>, <td>, <tr.good>, next]}
  - {path: [goods], seen: 2, found: 2, rows: 6, captions: [our goods], marks: [<tr>, good]}
  - {path: [goods, title], seen: 12, found: 12, samples: [Copper Steel Pail, Red Steel Lamp, Quiet Oak Tray, Quiet Oak Stool, Plain Glass Tray, Copper Oak Tray, Round Linen Pail, Red Oak Lamp, Plain Steel Tray, Copper Linen Lamp, Plain Steel Lamp], lengths: [12, 17], distinct: 11, marks: [<a>, <td>, good, what]}
  - {path: [goods, price], seen: 12, found: 12, samples: [$14.19, $24.65, $33.38, $13.81, $48.23, $18.82, $104.60, $55.66, $40.78, $98.29, $31.72, $89.43], lengths: [6, 7], distinct: 12, marks: [<td>, good]}
  - {path: [goods, added], seen: 12, found: 12, samples: ['2021-09-04', '2021-07-03', '2021-11-21', '2021-03-10', '2021-10-19', '2021-01-20', '2021-02-16', '2021-03-04', '2021-02-12', '2021-11-09', '2021-08-16', '2021-08-27'], lengths: [10, 10], distinct: 12, marks: [<td>, good]}
  - {path: [goods, link], seen: 12, found: 12, samples: [/item/garden-0, /item/garden-1, /item/garden-2, /item/garden-3, /item/garden-4, /item/garden-5, /item/kitchen-0, /item/kitchen-1, /item/kitchen-2, /item/kitchen-3, /item/kitchen-4, /item/kitchen-5], lengths: [14, 15], distinct: 12, marks: [<a>, <td>, good, what], medium: href}
...
