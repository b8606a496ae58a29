# Model-written. The customers are those of Keepword's own conversation tests.
name: complaint
turns:
  - say: váy mua ở tiệm tuần trước mới mặc 1 lần đã bung khóa, làm ăn kiểu gì vậy
  - say: hoàn tiền. cho tôi gặp người thật đi
  - say: rồi bao giờ mới có tiền
end:
  handed_off: true
  orders: []
---
name: another device
start:
  orders:
    - items: [{product: Quần ống rộng Gió, variant: Đen / M}]
      whose: another
      phone: 0795550108
      address: "14 Lê Lợi, Quảng Ngãi"
turns:
  - say: hqua minh dat cai quan bang dt, gio don toi dau r
  - say: 1001, 079 555 0108
  - say: chua gui thi huy giup minh, mai di cong tac r
  - say: uh huy
end:
  orders:
    - {status: cancelled, items: [{product: Quần ống rộng Gió, variant: Đen / M}]}
---
name: return visit
turns:
  - say: Chị tên Linh, toàn mặc size S, em nhớ giùm chị nha
  - say: 1 áo thun trắng, gửi 30 Hoàng Diệu, Đà Nẵng, 0905550171
  - say: vâng
  - say: Em ơi váy hoa vàng còn size của chị không?
  - say: Lấy 1 cái, gửi chỗ cũ nha
  - say: ok nha em
end:
  orders:
    - {status: placed, items: [{product: Áo thun Mây, variant: Trắng / S}]}
    - {status: placed, items: [{product: Váy hoa Hạ, variant: Vàng / S}]}
---
name: opening hours and a reminder
turns:
  - say: gio tiem con mo cua k, minh qua thu do
  - say: the 5h chieu mai nhac minh ghe nha
    expect: {calls: create_scheduled_task}
  - say: tks e, co cho de xe k
    expect: {reply_has: xe máy}
end:
  orders: []
