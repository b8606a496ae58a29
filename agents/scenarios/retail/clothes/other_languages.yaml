# Model-written. The customers are those of Keepword's own conversation tests.
name: thai
turns:
  - say: สวัสดีค่ะ มีผ้าพันคอไหมคะ ราคาเท่าไหร่
    expect: {reply_has: 145}
  - say: เอา 2 ผืนค่ะ ส่งที่โรงแรม 12 Võ Nguyên Giáp, Đà Nẵng เบอร์ 0705550116
  - say: จ่ายเงินปลายทางได้ไหมคะ
  - say: โอเคค่ะ สั่งเลย
end:
  orders:
    - {status: placed, items: [{product: Khăn lụa Sương, quantity: 2}]}
---
name: chinese
turns:
  - say: 你好，碎花裙有红色的吗？我45公斤穿什么码？
  - say: 那来一条，运费多少？
    expect: {reply_has: 25}
  - say: 陈静 0765550142 地址 5 An Thượng, Đà Nẵng
  - say: 好的，没问题
end:
  orders:
    - {status: placed, items: [{product: Váy hoa Hạ, variant: Đỏ / S}]}
---
name: indonesian
turns:
  - say: halo kak, kaos hitam ukuran L masih ada gak?
  - say: yaudah putih aja 1, kirim ke 40 Hồ Nghinh, Đà Nẵng, hp 0835550127
  - say: eh jadi 2 deh kak
    expect: {reply_has: 358}
  - say: iya kak udah bener
end:
  orders:
    - {status: placed, items: [{product: Áo thun Mây, variant: Trắng / L, quantity: 2}]}
