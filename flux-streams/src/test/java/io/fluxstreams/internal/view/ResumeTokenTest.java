package io.fluxstreams.internal.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class ResumeTokenTest {
    private final Random random = new Random(42);

    @Test
    void everyPositionSurvivesItsToken() throws Exception {
        for (int i = 0; i < 1_000; i++) {
            ResumeToken original = any();
            assertThat(ResumeToken.parse(original.encode()))
                    .usingRecursiveComparison()
                    .isEqualTo(original);
        }
    }

    @Test
    void formatOneStaysAsItIs() {
        String token = new ResumeToken(1, 2, 3, new long[] {0, 300}).encode();
        assertThat(Arrays.copyOf(Base64.getUrlDecoder().decode(token), 27))
                .asHexString()
                .isEqualTo("46585401" + "0000000000000001" + "00000002" + "0000000000000003" + "00" + "AC02");
    }

    @Test
    void aThousandPartitionsOfATrillionRecordsFit() throws Exception {
        long[] offsets = new long[1_000];
        Arrays.fill(offsets, 1_000_000_000_000L);
        assertThat(ResumeToken.parse(new ResumeToken(1, 2, 3, offsets).encode()).offsets())
                .isEqualTo(offsets);
    }

    @Test
    void aNewerFormatIsRefusedByName() {
        byte[] bytes = Base64.getUrlDecoder().decode(any().encode());
        bytes[3] = 2;
        assertThatThrownBy(() -> ResumeToken.parse(text(bytes))).hasMessage("newer-token");
    }

    @Test
    void damagedTokensAndNoiseAreRefused() {
        for (int i = 0; i < 5_000; i++) {
            String token = any().encode();
            byte[] bytes = Base64.getUrlDecoder().decode(token);
            bytes[random.nextInt(bytes.length)] ^= (byte) (1 + random.nextInt(255));
            String noise = random.ints(random.nextInt(60), 0, 300)
                    .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                    .toString();
            for (String bad : new String[] {text(bytes), token.substring(0, random.nextInt(token.length())), noise}) {
                assertThatThrownBy(() -> ResumeToken.parse(bad)).isInstanceOf(ResumeToken.InvalidTokenException.class);
            }
        }
    }

    @Test
    void anyContentUnderAValidChecksumIsRefusedOrHasSaneOffsets() {
        int accepted = 0;
        for (int i = 0; i < 20_000; i++) {
            byte[] bytes = new byte[8 + random.nextInt(60)];
            random.nextBytes(bytes);
            CRC32C sum = new CRC32C();
            ByteBuffer buffer = ByteBuffer.wrap(bytes).putInt(0x46585401);
            sum.update(bytes, 0, bytes.length - 4);
            buffer.putInt(bytes.length - 4, (int) sum.getValue());
            try {
                assertThat(Arrays.stream(ResumeToken.parse(text(bytes)).offsets()))
                        .allMatch(offset -> offset >= 0);
                accepted++;
            } catch (ResumeToken.InvalidTokenException refused) {
                assertThat(refused).hasMessage("malformed-token");
            }
        }
        assertThat(accepted).isBetween(1_000, 19_000);
    }

    private ResumeToken any() {
        long[] offsets = random.longs(1 + random.nextInt(8))
                .map(bits -> bits >>> (1 + random.nextInt(63)))
                .toArray();
        return new ResumeToken(random.nextLong(), random.nextInt(), random.nextLong(), offsets);
    }

    private static String text(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
