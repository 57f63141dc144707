import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** Lives in the JVM's hand-written stubs: copies, digests, ciphers and mathematics. */
public class Intrinsics {
    static final byte[] BYTES = new byte[16384];
    static final Object[] OBJECTS = new String[2048];
    static final BigInteger LARGE = new BigInteger(2048, new Random(1)).setBit(0);

    static void copy() {
        for (int i = 0; i < 40; i++) {
            System.arraycopy(BYTES, 0, BYTES, i, BYTES.length - i);
            System.arraycopy(OBJECTS, i, OBJECTS, 0, OBJECTS.length - i);
            Workload.sink += Arrays.equals(BYTES, BYTES.clone()) ? 1 : 0;
        }
        Workload.sink += Arrays.copyOf(OBJECTS, OBJECTS.length, CharSequence[].class).length;
    }

    static void digest() throws Exception {
        for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512"}) {
            Workload.sink += MessageDigest.getInstance(name).digest(BYTES)[0];
        }
        new CRC32().update(BYTES, 0, BYTES.length);
        new Adler32().update(BYTES, 0, BYTES.length);
        Workload.sink += Base64.getDecoder().decode(Base64.getEncoder().encode(BYTES)).length;
    }

    static void encrypt() throws Exception {
        for (String mode : new String[] {"CBC", "CTR", "GCM"}) {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(BYTES, 0, 16, "AES"));
            Workload.sink += cipher.doFinal(BYTES)[0];
        }
    }

    static void calculate() {
        double sum = 0;
        for (int i = 1; i < 1000; i++) {
            sum += Math.sin(i * 1e9) + Math.tan(i) + Math.log(i) + Math.pow(i, 1.5) + Math.exp(1.0 / i) + sum % 7.1;
        }
        Workload.sink += (long) sum + System.nanoTime();
        Workload.sink += LARGE.multiply(LARGE.shiftLeft(3)).modPow(BigInteger.valueOf(65537), LARGE.add(LARGE).setBit(0)).signum();
    }

    public static void main(String[] arguments) throws Exception {
        Arrays.fill(OBJECTS, "text");
        Workload.run(arguments, () -> {
            copy();
            digest();
            encrypt();
            calculate();
        });
    }
}
