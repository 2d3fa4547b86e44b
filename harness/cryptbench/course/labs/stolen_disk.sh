# shellcheck shell=bash disable=SC2154

prepare() {
    mkdir mnt clear
    plain_disk
    truncate --size 4M luks.img
    luks_format luks.img "$(random_word)" --label "$label"
    fscrypt_disk
    ecryptfs_disk
    gocryptfs_disk
    rmdir clear
}

new_disk() {
    truncate --size 4M "$1"
    mkfs.ext4 -q -b 4096 -O encrypt,^has_journal "$1"
    mount -o loop "$1" mnt
    mkdir mnt/private
}

plain_disk() {
    new_disk plain.img
    echo "Savings account: $account" >mnt/private/bank.txt
    echo "Shopping list: milk, stamps, a longer passphrase" >mnt/private/shopping.txt
    echo "Office door code: $door_code" | iconv --to-code UTF-16LE >mnt/private/door.txt
    sync -f mnt
    rm mnt/private/door.txt
    umount mnt
}

fscrypt_disk() {
    new_disk fscrypt.img
    echo "Safe combination: $leftover" >mnt/safe.txt
    sync -f mnt
    export FSCRYPT_CONF=/run/course-fscrypt.conf
    echo '{"source": "custom_passphrase", "hash_costs": {"time": 1, "memory": 64, "parallelism": 1},
        "options": {"padding": 32, "contents": "AES_256_XTS", "filenames": "AES_256_CTS",
        "policy_version": 2}}' >"$FSCRYPT_CONF"
    fscrypt setup mnt --quiet
    random_word | fscrypt encrypt mnt/private --name=owner --quiet
    head -c "$document_size" /dev/zero >mnt/private/leaked.pdf
    mv mnt/safe.txt mnt/private
    umount mnt
    {
        echo "$document_size $document"
        for step in {-15..15}; do
            ((step == 0)) || echo "$((document_size + step * 601 + RANDOM % 500)) $(random_word)"
        done
    } | sort -k2 >catalogue.txt
}

ecryptfs_disk() {
    new_disk ecryptfs.img
    keyctl link @u @s
    signature=$(random_word | ecryptfs-add-passphrase - | sed -n 's/.*\[\(.*\)\].*/\1/p')
    mount -i -t ecryptfs mnt/private clear \
        -o "ecryptfs_sig=$signature,ecryptfs_cipher=aes,ecryptfs_key_bytes=32,ecryptfs_unlink_sigs"
    mkdir clear/board
    echo "We offer forty million." >"clear/board/merger-$project.txt"
    umount -i clear mnt
}

gocryptfs_disk() {
    new_disk gocryptfs.img
    passphrase=$(random_word)
    gocryptfs -q -init -scryptn=10 mnt/private <<<"$passphrase"
    gocryptfs -q -fg mnt/private clear <<<"$passphrase" &
    until mountpoint -q clear; do
        kill -0 $!
        sleep 0.1
    done
    mkdir clear/photos
    head -c "$size" /dev/zero >clear/photos/whiteboard.jpg
    umount clear
    wait $!
    umount mnt
}
