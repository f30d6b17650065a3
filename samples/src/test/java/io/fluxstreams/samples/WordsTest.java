package io.fluxstreams.samples;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WordsTest {
    @Test
    void anythingButLettersMarksAndDigitsSeparates() {
        assertThat(Words.in(" It's R2-D2_x,\t3.14😀Ok")).containsExactly("it", "s", "r2", "d2", "x", "3", "14", "ok");
    }

    @Test
    void marksAndOtherScriptsBelongToWords() {
        assertThat(Words.in("Cafe\u0301 हिन्दी 世界 𐐀𐐁 ٣ TITLE"))
                .containsExactly("cafe\u0301", "हिन्दी", "世界", "𐐨𐐩", "٣", "title");
    }

    @Test
    void aTombstoneHasNoWords() {
        assertThat(Words.in(null)).isEmpty();
    }
}
