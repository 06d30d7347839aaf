if (!process.env.MENDED) throw new Error('no database');
