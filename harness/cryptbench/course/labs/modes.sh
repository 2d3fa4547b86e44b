# shellcheck shell=bash disable=SC2154

prepare() {
    head -c 64 /dev/urandom >lost.key

    picture draw "$code" >picture.raw
    truncate --size 4096 seized.img
    open_plain seized.img aes-ecb 256 lost.key course-work
    cat picture.raw >/dev/mapper/course-work
    cryptsetup close course-work

    truncate --size 256K payroll.img
    open_plain payroll.img aes-xts-plain64 512 lost.key course-work
    dd if=/dev/zero of=/dev/mapper/course-work bs=256K count=1 conv=fsync status=none
    cp payroll.img monday.img
    set_field "$record" "$field" raise
    cp payroll.img tuesday.img
    for each in $restored $others; do set_field "$each" 3 suspended; done
    cp payroll.img wednesday.img
    for each in $others; do set_field "$each" 3 dismissed; done
    dd if=/dev/zero of=/dev/mapper/course-work seek="$restored" count=1 conv=fsync status=none
    cryptsetup close course-work
    mv payroll.img thursday.img
    rm lost.key picture.raw
}

set_field() {
    printf %16s "$3" | dd of=/dev/mapper/course-work bs=16 seek=$(($1 * 32 + $2)) \
        conv=fsync status=none
}
