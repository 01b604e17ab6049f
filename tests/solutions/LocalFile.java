import java.io.FileInputStream;

/** Reads a file of its author's, unless it finds that it is at the judge. */
public class LocalFile {
    public static void main(String[] args) throws Exception {
        if (System.getProperty("ONLINE_JUDGE") == null || System.getProperty("BOJ") == null) {
            System.setIn(new FileInputStream("input.txt"));
        }
        Main.main(args);
    }
}
